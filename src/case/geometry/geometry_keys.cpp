#include "case/geometry/geometry_keys.hpp"

#include "case/geometry/built_in_shapes.hpp"
#include "case/geometry/geometry_files.hpp"
#include "case/geometry/placement_keys.hpp"
#include "geometry/bodies/bodies.hpp"
#include "io/cad/surface.hpp"

namespace fieldline {

KeyList Geometry::keys() {
  return KeyList{&detail::file_key, &detail::unit_key, &detail::shells_key, &detail::weld_key} +
         detail::shape_keys() + KeyList{&detail::rotate_key, &detail::translate_key};
}

Geometry::Geometry(const Section& section, Warnings& warnings) : Geometry(section, {}, warnings) {}

Geometry::Geometry(const Section& section, const std::filesystem::path& file, Warnings& warnings)
    : section_(section) {
  if (section.one_of({&detail::file_key, &detail::shape_key}) == &detail::file_key) {
    file_ = file.empty() ? section[detail::file_key] : file;
    if (cad::is_cad_file(file_))
      form_ = detail::read_cad_file(section, file_, warnings);
    else
      form_ = detail::read_repaired_surface(section, file_, warnings);
  } else {
    detail::FileUnit::refuse_for_shape(section);
    form_ = detail::read_shape(section);
  }
  detail::require_usable_size(section, diagonal());
  placement_ = detail::read_placement(section);
}

void Geometry::for_each(const Section& section, Warnings& warnings, const Visitor& visit) {
  if (!section.has(detail::file_key)) return visit({section, warnings}, section.place());
  for (const std::filesystem::path& file : section.files(detail::file_key))
    visit({section, file, warnings},
          fmt::format("{}: {}", section.place(&detail::file_key), file.filename().string()));
}

Geometry Geometry::first_of(const Section& section, Warnings& warnings) {
  return {section, section.has(detail::file_key) ? section.files(detail::file_key).front() : "", warnings};
}

double Geometry::diagonal() const {
  return (is_cad()    ? std::get<CadFile>(form_)->bounds
          : is_file() ? bounding_box(std::get<TrueSurface>(form_).mesh.vertices)
                      : bounding_box(std::get<Shape>(form_)))
      .diagonal();
}

std::optional<cad::Part> Geometry::as_part() const {
  if (is_cad()) return cad::Part{std::get<CadFile>(form_), placement_};
  return is_file() ? std::nullopt : std::optional(cad::Part{std::get<Shape>(form_), placement_});
}

void Geometry::require_solid(std::string_view purpose) const {
  if (!is_cad()) return;
  const cad::File& file = *std::get<CadFile>(form_);
  if (const cad::File::Body& last = file.bodies.back(); !last.is_solid)
    section_.fail(&detail::file_key,
                  "{} needs solids, but {} has an open shell: its face {} at {} bounds none. Close it in a "
                  "CAD program{}",
                  purpose, file.name, last.number, format_point(last.bounds.center()),
                  file.bodies[0].is_solid ? ", or pick the solids by `shells`" : "");
}

/// A sheet keeps its triangles, as a screen needs several across.
double Geometry::coarse_size() const {
  const Bounds box = bounding_box(std::get<Shape>(form_));
  std::array sides{box.upper.x - box.lower.x, box.upper.y - box.lower.y, box.upper.z - box.lower.z};
  std::ranges::sort(sides);
  if (sides[0] == 0 || std::holds_alternative<Disc>(std::get<Shape>(form_))) return default_size();
  return is_box() ? std::numbers::sqrt2 * std::max(sides[1] / 2, sides[2] / 8) : diagonal() / 8;
}

TrueSurface Geometry::mesh_with(const Fineness& fineness) const {
  if (is_cad())
    return section_.within(&detail::file_key, [&] {
      return cad::mesh_surfaces(std::array{as_part().value()}, std::array{fineness.size}, fineness).front();
    });
  const Shape* const shape = std::get_if<Shape>(&form_);
  SurfaceMesh mesh =
      shape != nullptr
          ? mesh_shape(*shape, fineness.size.value_or(fineness.is_coarse ? coarse_size() : default_size()),
                       fineness.circle_edges)
          : std::get<TrueSurface>(form_).mesh;
  for (Vec3& vertex : mesh.vertices) vertex = placement_.apply(vertex);
  const bool is_curved =
      shape != nullptr ? radius_of(*shape) > 0 : !std::get<TrueSurface>(form_).patches.empty();
  Middle middle = straight_middle;
  if (is_curved)
    middle = [&, own = shape != nullptr ? std::bind_front(middle_on, *shape)
                                        : std::get<TrueSurface>(form_).middle()](Vec3 from, Vec3 to) {
      return placement_.apply(own(placement_.undo(from), placement_.undo(to)));
    };
  if (shape == nullptr && fineness.size) mesh = refine(std::move(mesh), *fineness.size, middle);
  if (is_curved) fineness.follow(mesh, middle);
  std::vector<QuadraticTriangle> patches;
  if (is_curved && fineness.keeps_patches) patches = patches_of(mesh, middle);
  return {std::move(mesh), std::move(patches)};
}

SurfaceMesh Geometry::as_saved() const {
  if (!is_file() || is_cad()) return mesh(std::nullopt);
  Warnings repeated;
  SurfaceMesh saved = detail::read_saved_surface(section_, file_, repeated).mesh;
  for (Vec3& vertex : saved.vertices) vertex = placement_.apply(vertex);
  return submesh(saved, all_triangles(saved));
}

std::string Geometry::describe_size() const {
  const SurfaceMesh saved = as_saved();
  const std::string triangles = counted(saved.triangle_count(), "triangle");
  return detail::is_stl(file_) ? triangles
                               : fmt::format("{} vertices and {}", saved.vertices.size(), triangles);
}

std::optional<double> Geometry::size_within(double tolerance) const {
  const double radius = is_file() ? 0 : radius_of(std::get<Shape>(form_));
  if (radius == 0) return std::nullopt;
  // The bounds keep a tiny shape round, and a huge or a long one below a million triangles.
  const double finest = std::max(radius / 80, std::sqrt(radius * diagonal()) / 150);
  return std::max(finest, std::min(std::sqrt(8 * radius * tolerance), radius / 4));
}

SurfaceMesh Geometry::mesh_within(double tolerance) const {
  return is_file() ? mesh_with(Fineness::within(tolerance, diagonal())).mesh
                   : mesh(size_within(tolerance).value_or(diagonal()));
}

double Geometry::least_triangle_count(std::optional<double> size) const {
  if (is_cad()) return cad::least_triangle_count(*std::get<CadFile>(form_), size);
  if (is_file())
    return least_refined_count(std::get<TrueSurface>(form_).mesh, size.value_or(Bounds::infinity));
  return fieldline::least_triangle_count(std::get<Shape>(form_), size.value_or(default_size()));
}

std::function<bool(Vec3)> Geometry::as_test() const {
  if (is_file()) return as_region().holds;
  return [shape = std::get<Shape>(form_), placement = placement_, margin = 1e-6 * diagonal()](Vec3 point) {
    return contains(shape, placement.undo(point), margin);
  };
}

Region Geometry::as_region() const {
  if (!is_file()) {
    Shape shape = std::get<Shape>(form_);
    const double radius = radius_of(shape),
                 size =
                     radius > 0 ? std::max(radius / 12, std::sqrt(radius * diagonal()) / 40) : 2 * diagonal();
    // The facets lie just outside the shape, so that they miss a part of the same radius.
    const double factor = 1 + std::pow(size / radius, 2) / (std::holds_alternative<Sphere>(shape) ? 6 : 12);
    std::visit(
        [&](auto& own) {
          if constexpr (requires { own.radius; }) own.radius *= factor;
          if constexpr (requires { own.top_radius; }) own.top_radius *= factor;
        },
        shape);
    SurfaceMesh surface = mesh_shape(shape, size);
    for (Vec3& vertex : surface.vertices) vertex = placement_.apply(vertex);
    return {as_test(), std::move(surface), true};
  }
  require_solid("a region");
  SurfaceMesh surface = mesh_within(2e-4 * diagonal());
  section_.within(&detail::file_key, [&] {
    unite_bodies(surface, false);
    require_closed(surface, "the surface of a region");
  });
  const auto holds = [query = SurfaceQuery(surface), margin = 1e-6 * diagonal()](Vec3 point) {
    return query.nearest(point).distance <= margin || query.contains(point);
  };
  return {holds, std::move(surface)};
}

std::optional<Bounds> Geometry::as_aligned_box() const {
  const Box* const box = std::get_if<Box>(std::get_if<Shape>(&form_));
  if (box == nullptr || placement_.radians != 0) return std::nullopt;
  return Bounds{placement_.apply(box->min), placement_.apply(box->max)};
}

}  // namespace fieldline
