#include "case/geometry_keys.hpp"

#include "case/placement_keys.hpp"
#include "fieldline/io/surface_file.hpp"
#include "geometry/edges.hpp"
#include "geometry/refine.hpp"
#include "geometry/repair.hpp"

namespace fieldline {
namespace {

using namespace detail;

const PathKey file_key{{.name = "file", .help = "Surface file: Gmsh MSH 2.2 or 4.1, STL, OBJ or PLY."}};
const NumberKey weld_key{{.name = "weld_tolerance",
                          .unit = "m",
                          .range = {0},
                          .help = "Vertices on open edges of the file that are closer than this are joined. "
                                  "By default a millionth of its size."}};
const TextKey shape_key{{.name = "shape",
                         .choices = {"sphere", "box", "cylinder"},
                         .help = "Built-in shape, in place of a file."}};
const PointKey center_key{
    {.name = "center", .unit = "m", .fallback = "[0, 0, 0]", .help = "Centre of a sphere."}};
const NumberKey radius_key{
    {.name = "radius", .unit = "m", .range = positive, .help = "Radius of a sphere or a cylinder."}};
const PointKey min_key{{.name = "min", .unit = "m", .help = "Lowest corner of a box."}};
const PointKey max_key{{.name = "max",
                        .unit = "m",
                        .help = "Highest corner of a box. Equal to `min` along one axis, it gives a sheet."}};
const PointKey from_key{{.name = "from", .unit = "m", .help = "Centre of a cylinder's bottom."}};
const PointKey to_key{{.name = "to", .unit = "m", .help = "Centre of a cylinder's top."}};

const NumberKey size_key{{.name = "size",
                          .unit = "m",
                          .range = positive,
                          .help = "Longest edge allowed. By default a file stays as it is, and a shape gets "
                                  "1/24 of the diagonal of its bounding box."}};
const TextKey part_name_key{
    {.name = "name", .help = "Makes the whole part a group, and its groups also `NAME.GROUP`."}};
const TextKey group_name_key{{.name = "name", .help = "Name of the new group."}};
const TablesKey region_key{
    {.name = "region",
     .members = Geometry::keys(),
     .help = "Geometries. A triangle belongs to the group where its centroid is in or on one of them."}};

Shape read_shape(const Section& section) {
  const std::string shape = section[shape_key];
  if (shape == "sphere") return Sphere{section[center_key], section[radius_key]};
  if (shape == "cylinder") {
    const Cylinder cylinder{section[from_key], section[to_key], section[radius_key]};
    if (cylinder.from == cylinder.to)
      section.fail(&to_key, "the cylinder has no length; `to` must differ from `from`");
    return cylinder;
  }
  Box box{section[min_key], section[max_key]};
  if (section.is_planar(min_key) || section.is_planar(max_key)) {
    box.max.z = std::hypot(box.max.x - box.min.x, box.max.y - box.min.y) / 2;
    box.min.z = -box.max.z;
  }
  const Vec3 extent = box.max - box.min;
  if (std::min({extent.x, extent.y, extent.z}) < 0 ||
      extent.x * extent.y + extent.y * extent.z + extent.z * extent.x == 0)
    section.fail(&max_key, "the box from {} to {} is empty; `max` must be above `min`", format_point(box.min),
                 format_point(box.max));
  return box;
}

bool is_stl(const std::filesystem::path& path) { return lower_case(path.extension().string()) == ".stl"; }

/// In metres, and otherwise as it is saved.
SurfaceMesh read_saved_mesh(const Section& section, const std::filesystem::path& path, Warnings& warnings) {
  const FileUnit unit(section);
  SurfaceMesh mesh = section.within(&file_key, [&] { return read_surface(path, warnings); });
  const Bounds box = bounding_box(mesh.vertices);
  if (const Vec3 size = box.upper - box.lower; is_stl(path) && !unit.is_given)
    section.fail(
        &file_key,
        "{} is {:.4g} x {:.4g} x {:.4g} in its own numbers, and an STL file does not say in which unit. Add "
        "unit = \"mm\", as most CAD programs write them, or \"m\", \"in\" or another",
        path.filename().string(), size.x, size.y, size.z);
  for (Vec3& vertex : mesh.vertices) vertex = unit.metres * vertex;
  return mesh;
}

SurfaceMesh read_file_mesh(const Section& section, const std::filesystem::path& path, Warnings& warnings) {
  const std::optional<double> tolerance = section.optional(weld_key);
  Warnings found;
  SurfaceMesh mesh = read_saved_mesh(section, path, found);
  for (const Warning& warning : section.within(&file_key, [&] { return repair(mesh, tolerance); }))
    found.push_back(warning);
  FileUnit(section).diagnose(bounding_box(mesh.vertices).diagonal(), found);
  for (const Warning& warning : found) warnings.push_back(warning.about(path.filename().string()));
  return mesh;
}

std::optional<double> smaller_size(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

}  // namespace

KeyList Geometry::keys() {
  return {&file_key, &unit_key, &weld_key, &shape_key, &center_key, &radius_key,
          &min_key,  &max_key,  &from_key, &to_key,    &rotate_key, &translate_key};
}

Geometry::Geometry(const Section& section, Warnings& warnings) : Geometry(section, {}, warnings) {}

Geometry::Geometry(const Section& section, const std::filesystem::path& file, Warnings& warnings)
    : section_(section) {
  if (section.one_of({&file_key, &shape_key}) == &file_key) {
    file_ = file.empty() ? section[file_key] : file;
    form_ = read_file_mesh(section, file_, warnings);
  } else {
    FileUnit::refuse_for_shape(section);
    form_ = read_shape(section);
  }
  require_usable_size(section, diagonal());
  placement_ = read_placement(section);
}

void Geometry::for_each(const Section& section, Warnings& warnings, const Visitor& visit) {
  if (!section.has(file_key)) return visit({section, warnings}, section.place());
  for (const std::filesystem::path& file : section.files(file_key))
    visit({section, file, warnings},
          fmt::format("{}: {}", section.place(&file_key), file.filename().string()));
}

Geometry Geometry::first_of(const Section& section, Warnings& warnings) {
  return {section, section.has(file_key) ? section.files(file_key).front() : "", warnings};
}

double Geometry::diagonal() const {
  return (is_file() ? bounding_box(std::get<SurfaceMesh>(form_).vertices)
                    : bounding_box(std::get<Shape>(form_)))
      .diagonal();
}

SurfaceMesh Geometry::mesh(std::optional<double> size) const {
  SurfaceMesh mesh = !is_file() ? mesh_shape(std::get<Shape>(form_), size.value_or(default_size()))
                     : size     ? refine(std::get<SurfaceMesh>(form_), *size)
                                : std::get<SurfaceMesh>(form_);
  for (Vec3& vertex : mesh.vertices) vertex = placement_.apply(vertex);
  return mesh;
}

SurfaceMesh Geometry::as_saved() const {
  if (!is_file()) return mesh(std::nullopt);
  Warnings repeated;
  SurfaceMesh saved = read_saved_mesh(section_, file_, repeated);
  for (Vec3& vertex : saved.vertices) vertex = placement_.apply(vertex);
  return submesh(saved, all_triangles(saved));
}

std::string Geometry::describe_size() const {
  const SurfaceMesh saved = as_saved();
  const std::string triangles = counted(saved.triangle_count(), "triangle");
  return is_stl(file_) ? triangles : fmt::format("{} vertices and {}", saved.vertices.size(), triangles);
}

std::optional<double> Geometry::size_within(double tolerance) const {
  const Shape* const shape = std::get_if<Shape>(&form_);
  if (shape == nullptr || std::holds_alternative<Box>(*shape)) return std::nullopt;
  const auto* const cylinder = std::get_if<Cylinder>(shape);
  const double radius = cylinder != nullptr ? cylinder->radius : std::get<Sphere>(*shape).radius;
  // The bounds keep a tiny shape round, and a huge or a long one below a million triangles.
  const double finest = std::max(radius / 80, std::sqrt(radius * diagonal()) / 150);
  return std::max(finest, std::min(std::sqrt(8 * radius * tolerance), radius / 4));
}

SurfaceMesh Geometry::mesh_within(double tolerance) const {
  return mesh(is_file() ? std::nullopt : std::optional(size_within(tolerance).value_or(diagonal())));
}

double Geometry::least_triangle_count(std::optional<double> size) const {
  if (is_file()) return least_refined_count(std::get<SurfaceMesh>(form_), size.value_or(Bounds::infinity));
  return fieldline::least_triangle_count(std::get<Shape>(form_), size.value_or(default_size()));
}

std::function<bool(Vec3)> Geometry::as_region() const {
  const double margin = 1e-6 * diagonal();
  if (!is_file())
    return [shape = std::get<Shape>(form_), placement = placement_, margin](Vec3 point) {
      return contains(shape, placement.undo(point), margin);
    };
  const SurfaceMesh surface = mesh(std::nullopt);
  section_.within(&file_key, [&] { require_closed(surface, "the surface of a region"); });
  return [query = SurfaceQuery(surface), margin](Vec3 point) {
    return query.nearest(point).distance <= margin || query.contains(point);
  };
}

std::optional<Bounds> Geometry::as_aligned_box() const {
  const Box* const box = std::get_if<Box>(std::get_if<Shape>(&form_));
  if (box == nullptr || placement_.radians != 0) return std::nullopt;
  return Bounds{placement_.apply(box->min), placement_.apply(box->max)};
}

const TablesKey SurfaceInput::mesh_key{{.name = "mesh",
                                        .members = Geometry::keys() + KeyList{&size_key, &part_name_key},
                                        .help = "The surface: one [mesh], or several [[mesh]] parts."}};
const TablesKey SurfaceInput::group_key{
    {.name = "group", .members = {&group_name_key, &region_key}, .help = "Names a part of the surface."}};
const LabelsKey SurfaceInput::groups_key{
    {.name = "groups", .fallback = "[]", .help = "Groups of the mesh; none means all of it."}};

SurfaceInput::SurfaceInput(const Section& root, Warnings& warnings) {
  const std::vector<Section> parts = root[mesh_key];
  if (parts.empty()) root.fail(&mesh_key, "the case has no mesh; add [mesh] with a file or a shape");
  for (const Section& part : parts)
    parts_.push_back({{part, warnings}, part.optional(size_key), part.optional(part_name_key)});
  place_ = parts.front().place();
  for (const Section& part : parts)
    if (part.has(file_key)) place_ += fmt::format(": {}", part[file_key].string());
  for (const Section& group : root[group_key]) {
    Region region{group, group[group_name_key], {}};
    for (const Section& piece : group[region_key])
      region.pieces.push_back(Geometry(piece, warnings).as_region());
    if (region.pieces.empty())
      group.fail(&region_key,
                 "the group has no region; add one, such as [{{ shape = \"sphere\", radius = 0.1 }}]");
    regions_.push_back(std::move(region));
  }
}

void SurfaceInput::add_group(SurfaceMesh& mesh, const Region& region, Warnings& warnings) {
  if (std::ranges::any_of(mesh.groups,
                          [&](const Group& group) { return is_same_name(group.label(), region.name); }))
    region.section.fail(&group_name_key, "the mesh has a group '{}' already; choose another name",
                        region.name);
  const auto holds_middle = [&](const Corners& corners) {
    return std::ranges::any_of(region.pieces, [&](const auto& piece) { return piece(centroid(corners)); });
  };
  std::vector<int> members;
  double true_area = 0;  // sampled at sixteen points a triangle
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    if (holds_middle(mesh.corners(t))) members.push_back(t);
    for (const Corners& quarter : quarters(mesh.corners(t)))
      for (const Corners& sixteenth : quarters(quarter))
        true_area += holds_middle(sixteenth) ? area(sixteenth) : 0;
  }
  if (members.empty())
    region.section.fail(
        &region_key,
        "no triangle has its centroid in the region; check its place in metres, or lower mesh.size");
  if (const double ratio = area(mesh, members) / true_area; std::abs(ratio - 1) > 0.02)
    warnings.add(
        "The whole triangles of the group '{}' cover {:.0f} % of the area inside its region. "
        "Lower mesh.size to follow its outline.",
        region.name, 100 * ratio);
  mesh.groups.push_back({region.name, {}, std::move(members)});
}

SurfaceMesh SurfaceInput::mesh(Warnings& warnings, std::optional<double> limit) const {
  // Groups that were formed anew on each finer mesh would change their areas.
  if (limit && !regions_.empty()) return refine(mesh(warnings), *limit);
  SurfaceMesh whole;
  for (const Part& part : parts_) {
    SurfaceMesh piece = part.geometry.mesh(part.size);
    if (limit && longest_edge(piece) > *limit) piece = part.geometry.mesh(limit);
    if (part.name) {
      GroupIndex index(piece);
      for (const Group& group : std::vector(piece.groups))
        index.group(*part.name + '.' + group.label()).triangles = group.triangles;
      index.extend(0, *part.name);
    }
    append(whole, piece);
  }
  if (parts_.size() > 1) repair(whole);  // joins parts that share vertices; each has had its own warnings
  for (const Region& region : regions_) add_group(whole, region, warnings);
  return whole;
}

SurfaceMesh SurfaceInput::mesh_within(Warnings& warnings, double tolerance) const {
  SurfaceInput finer = *this;
  for (Part& part : finer.parts_) part.size = smaller_size(part.size, part.geometry.size_within(tolerance));
  return finer.mesh(warnings);
}

SurfaceMesh SurfaceInput::unrefined_mesh(Warnings& warnings) const {
  SurfaceInput given = *this;
  for (Part& part : given.parts_)
    if (part.geometry.is_file()) part.size.reset();
  return given.mesh(warnings);
}

const Geometry* SurfaceInput::only_file() const {
  return parts_.size() == 1 && has_file() ? &parts_[0].geometry : nullptr;
}

double SurfaceInput::least_triangle_count(std::optional<double> limit) const {
  double count = 0;
  for (const Part& part : parts_) count += part.geometry.least_triangle_count(smaller_size(part.size, limit));
  return count;
}

bool SurfaceInput::has_file() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.geometry.is_file(); });
}

std::vector<int> SurfaceInput::select(const SurfaceMesh& mesh, const Section& table) {
  const std::vector<std::string> groups = table[groups_key];
  return table.within(&groups_key, [&] { return triangles_in(mesh, groups); });
}

}  // namespace fieldline
