#include "problems/flow/region.hpp"

#include "base/units/units.hpp"
#include "case/image_keys.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/shells.hpp"
#include "fieldline/lbm/flow_model.hpp"
#include "geometry/bodies/bodies.hpp"
#include "geometry/edges.hpp"
#include "geometry/holes.hpp"
#include "problems/common/lattice_keys.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

const PointKey min_key{
    {.name = "min",
     .unit = "m",
     .help = "Lowest corner. With two coordinates the flow is planar. A mesh or an image needs none."}};
const PointKey max_key{{.name = "max", .unit = "m", .help = "Highest corner."}};
const NumberKey spacing_key{{.name = "spacing",
                             .unit = "m",
                             .range = {1e-12, 1e9},
                             .help = "Of the cells or the particles, and in a refined flow of the coarsest. "
                                     "By default it is refined until the "
                                     "answers have their `accuracy`. An image has its own."}};
const LabelsKey periodic_key{{.name = "periodic",
                              .fallback = "[]",
                              .choices = {"x", "y", "z"},
                              .help = "Axes along which the flow repeats."}};
const NumberKey depth_key{{.name = "depth",
                           .unit = "m",
                           .fallback = "1",
                           .range = positive,
                           .help = "Of a planar flow, for forces, flow rates and energy."}};

SurfaceMesh solid_surface(const Section& entry, const Geometry& geometry, double tolerance,
                          std::string_view purpose, std::string_view subject, Warnings& warnings) {
  geometry.require_solid(purpose);
  SurfaceMesh mesh = geometry.mesh_within(tolerance);
  if (geometry.is_file()) warnings.append(close_holes(mesh));
  entry.within(nullptr, [&] {
    warnings.append(unite_bodies(mesh, false));
    require_closed(mesh, subject);
  });
  return mesh;
}

}  // namespace

const TableKey FlowRegion::domain_key{
    {.name = "domain",
     .members = {&min_key, &max_key, &spacing_key, &periodic_key, &depth_key},
     .help = "The space of the flow: a box, or what a closed [mesh] encloses."}};

KeyList FlowRegion::keys() {
  return {&domain_key, &SurfaceInput::mesh_key, &SurfaceInput::group_key, &image_key};
}

FlowRegion::FlowRegion(const Section& root, const SpacingNeeds& needs, Warnings& warnings, bool has_cells)
    : overview_(root.overview()) {
  const Section domain = root[domain_key];
  if (root.has(image_key)) {
    for (const KeySpec* key : KeyList{&min_key, &max_key, &spacing_key})
      if (domain.has(*key)) domain.fail(key, "the image gives the grid; remove this key");
    if (root.has(SurfaceInput::mesh_key))
      root.fail(&image_key, "an image and a mesh exclude each other; keep one");
    Scan scan = read_scan(root, warnings);
    if (scan.grey) wall_error_ = scan.grey->wall_error();
    grid = pores.emplace(std::move(scan.pores)).grid;
  }
  domain.adopt_dimensions(min_key);
  dimensions = root.dimensions();
  if (dimensions == 2) depth = domain[depth_key];
  grid.is_periodic = read_periodic(domain, periodic_key);
  face_distance = {0.5, 0.5, 0.5};
  if (pores) {
    pores->grid = grid;
    if (root.level() > 0) root.fail(&image_key, "an image has no finer voxels");
    if (root.level() < 0) {
      const double wanted = grid.spacing * std::pow(level_ratio(dimensions), -root.level());
      pores = coarser_image(*pores, fitted_spacing(wanted, {}, grid.bounds(), dimensions, grid.is_periodic),
                            dimensions);
      grid = pores->grid;
    }
    box = grid.bounds();
    if (dimensions == 2) box.lower.z = box.upper.z = 0;
    return;
  }
  choose_spacing(root, needs);
  if (root.has(SurfaceInput::mesh_key)) {
    const SurfaceInput input(root, warnings);
    if (has_cells) input.require_solids("the space of a flow");
    SurfaceMesh& mesh = surface.emplace(input.mesh_within(tolerance()));
    // A tank for particles may come without a lid.
    warnings.append(close_holes(mesh, has_cells ? std::nullopt : std::optional(Bounds::infinity)));
    with_place(input.place(), [&] {
      Role fluid{.triangles = all_triangles(mesh), .is_domain = true};
      warnings.append(join_bodies(mesh, {&fluid, 1}, false));
      require_closed(mesh, "the surface around the fluid");
    });
    input.save(std::make_shared<const SurfaceMesh>(mesh));
    volume_ = orient_and_measure(mesh);
    box = bounding_box(mesh.vertices);
    is_clipped = domain.has(min_key) || domain.has(max_key);
  }
  if (!surface || is_clipped) read_box(domain);
  if (has_cells) {
    fit_periods(domain, warnings);
    lay_grid(domain);
  }
  if (surface) adapt(*surface);
}

void FlowRegion::choose_spacing(const Section& root, const SpacingNeeds& needs) {
  const Section domain = root[domain_key];
  is_spacing_given_ = domain.has(spacing_key);
  reynolds_per_metre_ = needs.reynolds_per_metre;
  const std::optional<double> finest = needs.finer ? needs.finer->least() : std::nullopt;
  has_resolution_ = is_spacing_given_ || finest;
  if (is_spacing_given_) own_spacing_ = grid.spacing = domain[spacing_key];
  if (!is_spacing_given_ || root.level() != 0) fit_spacing(root, needs);
  for (const int level : body_levels) most_halved_ = std::max(most_halved_, level);
  if (finest) most_halved_ = std::clamp(halvings_to(*finest), most_halved_, most_halvings);
}

/// A spacing that was chosen to suit this one has since been fitted to the box.
int FlowRegion::halvings_to(double spacing) const {
  return std::max(
      0, static_cast<int>(std::ceil(std::log2(own_spacing_ / spacing) - (is_spacing_given_ ? 0.02 : 0.5))));
}

bool FlowRegion::resolves_stream(int halvings) const {
  const double reynolds =
      reynolds_per_metre_ ? reynolds_per_metre_(box) * std::ldexp(own_spacing_, -halvings) : 0;
  return reynolds > 0 && reynolds <= lbm::resolved_limit;
}

void FlowRegion::fit_spacing(const Section& root, const SpacingNeeds& needs) {
  const Section domain = root[domain_key];
  double width = Bounds::infinity;
  if (root.has(SurfaceInput::mesh_key)) {
    Warnings repeated;
    SurfaceMesh rough = SurfaceInput(root, repeated).mesh();
    box = bounding_box(rough.vertices);
    if (const double volume = orient_and_measure(rough); dimensions == 3 && volume > 0)
      width = 4 * volume / area(rough);
  }
  if (!root.has(SurfaceInput::mesh_key) || domain.has(min_key) || domain.has(max_key)) read_box(domain);
  if (!is_spacing_given_) {
    const FirstSpacing first = first_spacing(needs, box, dimensions, width);
    own_spacing_ = grid.spacing = fitted_spacing(first.spacing, needs, box, dimensions, grid.is_periodic);
    body_levels =
        transformed(first.bodies, [&](double own) { return std::min(halvings_to(own), most_halvings); });
  }
  if (root.level() != 0)
    grid.spacing = fitted_spacing(grid.spacing * std::pow(level_ratio(dimensions), -root.level()), needs, box,
                                  dimensions, grid.is_periodic);
}

Resolution FlowRegion::resolution(double order, std::vector<Judged> judged) const {
  return {std::pow(grid.spacing, order), has_resolution_ ? std::nullopt : std::optional(usual_grid_accuracy),
          std::move(judged), 2e9, pores ? "the image has no finer voxels" : ""};
}

/// A wall that moves by d changes the flow through a duct by 2 d over its hydraulic radius.
void FlowRegion::add_errors(Result& result) const {
  if (!pores) return;
  const double wall_shift = std::hypot(0.15, wall_error_);  // in voxels
  double faces = 0;
#pragma omp parallel for reduction(+ : faces)
  for (std::int64_t index = 0; index < grid.cell_count(); ++index)
    for (int axis = 0; axis < dimensions; ++axis) {
      Index3 next = grid.cell_at(index);
      ++next[axis];
      if (grid.wrapped(next) && pores->is_open(next) != (pores->open[index] != 0)) ++faces;
    }
  add_relative_error(result, 2 * wall_shift * faces / static_cast<double>(count_open(*pores)),
                     [](const ResultPath& path) {
                       return path.back().ends_with("_per_s") || path.back().ends_with("pressure_pa");
                     });
}

void FlowRegion::read_box(const Section& domain) {
  box = {domain[min_key], domain[max_key]};
  if (domain.is_planar(max_key) != domain.is_planar(min_key))
    domain.fail(&max_key, "`min` and `max` must have the same number of coordinates");
  for (int axis = 0; axis < dimensions; ++axis)
    if (!(box.upper[axis] > box.lower[axis]))
      domain.fail(&max_key, "the domain has no extent along {}; `max` must be above `min`{}", "xyz"[axis],
                  axis == 2 ? ", or give two coordinates for a planar flow" : "");
}

/// A period must be a whole number of cells.
void FlowRegion::fit_periods(const Section& domain, Warnings& warnings) {
  const double given = grid.spacing;
  bool is_fixed = false;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (!grid.is_periodic[axis]) continue;
    const double period = box.upper[axis] - box.lower[axis],
                 cells = std::max(1.0, std::round(period / grid.spacing));
    if (!std::exchange(is_fixed, true)) grid.spacing = period / cells;
    if (std::abs(cells * grid.spacing / period - 1) > 1e-4)
      domain.fail(
          &spacing_key,
          "the period along {} is {:.6g} cells of {:.6g} m; choose a spacing that divides every period",
          "xyz"[axis], period / grid.spacing, grid.spacing);
  }
  if (std::abs(grid.spacing / given - 1) > 1e-3)
    warnings.add(Severity::note, "The spacing is {:.6g} m, so that it divides the period.", grid.spacing);
}

/// The cells are centred in the box. Around a surface they have a margin of one.
void FlowRegion::lay_grid(const Section& domain) {
  Vec3 counts{1, 1, 1};
  for (int axis = 0; axis < dimensions; ++axis) {
    const double cells = (box.upper[axis] - box.lower[axis]) / grid.spacing;
    counts[axis] = std::round(cells);
    if (grid.is_periodic[axis]) continue;
    if (counts[axis] < 1)
      domain.fail(&spacing_key, "the domain is {:.2g} cells wide along {}; lower the spacing", cells,
                  "xyz"[axis]);
    if (surface && !is_clipped)
      counts[axis] += 2;
    else if (std::abs(cells - counts[axis]) > 1e-3)
      face_distance[axis] += (cells - counts[axis]) / 2;
  }
  if (!(counts.x * counts.y * counts.z <= lbm::most_cells))
    domain.fail(&spacing_key,
                "the grid has {:.3g} cells, past the limit of {:g} and of the memory; raise the spacing",
                counts.x * counts.y * counts.z, lbm::most_cells);
  grid.size = {static_cast<int>(counts.x), static_cast<int>(counts.y), static_cast<int>(counts.z)};
  grid.origin = box.center() - grid.spacing / 2 * counts;
}

void FlowRegion::require_face(const Section& entry, const KeySpec& key, int face,
                              std::string_view name) const {
  if (!has_face(face))
    entry.fail(&key, "the domain has no face {}: that axis is {}; remove it", name,
               face < 2 * dimensions ? "periodic" : "not part of a planar flow");
}

void FlowRegion::refuse_outside(const Section& entry, Vec3 point) const {
  entry.fail(nullptr, "the point {} lies outside the domain, from {} to {} m; move it", format_point(point),
             format_point(box.lower), format_point(box.upper));
}

void FlowRegion::adapt(SurfaceMesh& mesh) const {
  const Bounds own = bounding_box(mesh.vertices);
  const bool misses_plane =
      dimensions == 2 && !(own.lower.z < -1e-3 * grid.spacing && own.upper.z > 1e-3 * grid.spacing);
  for (Vec3& vertex : mesh.vertices) vertex.z -= misses_plane ? own.center().z : 0;
  for (int face = 0; face < 2 * dimensions; ++face) {
    const int axis = face / 2;
    const auto is_at = [&](Vec3 point, Vec3 end) {
      return std::abs(point[axis] - end[axis]) < 1e-3 * grid.spacing;
    };
    if (!grid.is_periodic[axis] || !is_at(own.lower, box.lower) || !is_at(own.upper, box.upper)) continue;
    const auto is_on_face = [&](int vertex) {
      return is_at(mesh.vertices[vertex], face % 2 == 0 ? box.lower : box.upper);
    };
    std::vector<int> moved;
    for (const Triangle& triangle : mesh.triangles)
      if (std::ranges::all_of(triangle, is_on_face))
        moved.insert(moved.end(), triangle.begin(), triangle.end());
    sort_unique(moved);
    for (const int vertex : moved) mesh.vertices[vertex][axis] += (face % 2 == 0 ? -1 : 1) * grid.spacing;
  }
}

SurfaceMesh FlowRegion::closed_surface(const Section& entry, const Geometry& geometry,
                                       const std::string& name, Warnings& warnings) const {
  SurfaceMesh mesh = solid_surface(entry, geometry, tolerance(), "an obstacle or a body of fluid",
                                   "the surface of a solid or of a body of fluid", warnings);
  place(mesh, geometry, name);
  return mesh;
}

SurfaceMesh FlowRegion::closed_region(const Section& entry, const Geometry& geometry,
                                      Warnings& warnings) const {
  SurfaceMesh mesh =
      solid_surface(entry, geometry, grid.spacing / 10, "a region", "the surface of a region", warnings);
  adapt(mesh);
  return mesh;
}

void FlowRegion::place(SurfaceMesh& mesh, const Geometry& geometry, const std::string& name) const {
  adapt(mesh);
  const auto& shown = overview_->add(mesh, name).mesh;
  if (geometry.is_cad()) overview_->save("mesh-" + name, shown);
}

void FlowRegion::show(std::span<const Group> of_surface, std::span<const Group> of_box) const {
  if (surface) overview_->add(*surface, "walls", of_surface).is_around = true;
  if (pores) return;
  overview_->grid = grid;
  overview_->is_planar = dimensions == 2;
  overview_->caption = "a spacing of " + format_number(grid.spacing, 4) + " m";
  // The faces of a planar case are strips beside it.
  const double width = dimensions == 2 ? 0.008 * box.diagonal() : 0;
  const Vec3 margin{width, width, dimensions == 2 ? box.diagonal() : 0};
  overview_->frame = {box.lower - margin, box.upper + margin};
  if (surface && !is_clipped) return;
  SurfaceMesh faces;
  std::vector<Group> named(of_box.begin(), of_box.end());
  for (int face = 0; face < 2 * dimensions; ++face) {
    Box sheet{box.lower, box.upper};
    sheet.min[face / 2] = face % 2 == 0 ? box.lower[face / 2] - width : box.upper[face / 2];
    sheet.max[face / 2] = sheet.min[face / 2] + width;
    append(faces, mesh_shape(sheet, 2 * box.diagonal()));
  }
  for (Group& group : named)
    for (const int face : std::exchange(group.triangles, {}))
      group.triangles.insert(group.triangles.end(), {2 * face, 2 * face + 1});
  for (int t = 0; t < faces.triangle_count(); ++t)
    if (!has_face(t / 2)) named.push_back({"periodic", {}, {t}});
  overview_->add(std::move(faces), "walls", named).is_around = dimensions == 3;
}

double FlowRegion::least_fluid_cells() const {
  if (pores) return static_cast<double>(count_open(*pores));
  if (!surface) return static_cast<double>(grid.cell_count());
  return is_clipped ? 0 : volume_ / std::pow(grid.spacing, 3);
}

const TextKey BoundaryNames::key{{.name = "name", .help = "Name in the results. By default its groups."}};

std::string BoundaryNames::read(const Section& entry, const std::vector<std::string>& groups) {
  const std::string name = entry.optional(key).value_or(groups.empty() ? "all" : join(groups, "+"));
  if (has_name(taken_, name))
    entry.fail(nullptr, "an earlier boundary is also called '{}'; remove one, or give each a name", name);
  return taken_.emplace_back(name);
}

}  // namespace fieldline
