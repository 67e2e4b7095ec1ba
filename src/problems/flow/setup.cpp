#include "problems/flow/setup.hpp"

#include "geometry/holes.hpp"

#include "lbm/refinement/levels.hpp"
#include "problems/common/flow_probe.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/flow/refinement.hpp"
#include "problems/flow/thin_parts.hpp"

namespace fieldline {
namespace {

using lbm::Condition;

const TextKey name_key{{.name = "name", .help = "Name in the results."}};
const VectorKey surface_velocity_key{
    {.name = "velocity",
     .unit = "m/s",
     .help = "Of its surface along itself, as of a wheel; in x, y, z and t."}};
const NumberKey hole_key{
    {.name = "close_holes",
     .unit = "m",
     .range = {0},
     .help = "Holes up to this diameter are closed. By default those that are small beside their part."}};
const NumberKey reference_speed_key{{.name = "reference_speed",
                                     .unit = "m/s",
                                     .range = positive,
                                     .help = "For coefficients. By default the mean inflow."}};
const NumberKey reference_area_key{{.name = "reference_area",
                                    .unit = "m^2",
                                    .range = positive,
                                    .help = "By default its shadow along the axis nearest to the stream."}};
const NumberKey reference_length_key{{.name = "reference_length",
                                      .unit = "m",
                                      .range = positive,
                                      .help = "By default its least width across that axis."}};
const PointKey torque_center_key{
    {.name = "torque_center", .unit = "m", .help = "By default the middle of its bounding box."}};
const TablesKey obstacle_key{
    {.name = "obstacle",
     .members = FlowSetup::obstacle_members() +
                KeyList{&BoundaryEntry::roughness_key, &RefinementKeys::spacing, &reference_speed_key,
                        &reference_area_key, &reference_length_key, &torque_center_key},
     .help = "A solid or a sheet. A planar flow meets its section at z = 0."}};

/// That of the inlets at the start, before their flow rates have become speeds; 0 without one.
Vec3 stream_direction(const lbm::FlowModel& model) {
  Vec3 sum;
  for (const lbm::Patch& patch : lbm::Patch::all_of(model))
    for (const int link : patch.some_links(patch.condition == Condition::velocity ? 256 : 0)) {
      const Vec3 velocity = patch.velocity(link, 0);
      sum = sum +
            patch.count() * (velocity == Vec3() ? -patch.crossing(link).unit_normal() : normalized(velocity));
    }
  return norm(sum) > 1e-3 ? normalized(sum) : Vec3();
}

class Reader {
 public:
  Reader(const FlowRegion& region, FlowSetup& setup, Warnings& warnings, bool is_staircase)
      : region_(region),
        setup_(setup),
        warnings_(warnings),
        values_(setup.model.boundary_values),
        is_staircase_(is_staircase) {
    values_.emplace_back();
  }

  void add_boundaries(const std::vector<Section>& sections, bool is_steady) {
    entries_ = read_boundaries(sections, region_, is_steady);
    if (!is_staircase_) stream_axis_ = find_free_stream(entries_, region_);
    for (const BoundaryEntry& entry : entries_) {
      setup_.boundaries.push_back({entry.name, count_of(values_)});
      values_.push_back(entry.value);
    }
  }

  /// Returns the most cells that the obstacles can fill.
  double read_obstacles(const std::vector<Section>& entries) {
    double cells = 0;
    for (const std::string& name : read_names(entries, name_key)) {
      const Section& entry = entries[setup_.obstacles.size()];
      const Geometry geometry(entry, warnings_);
      SurfaceMesh mesh = geometry.mesh_within(region_.tolerance());
      if (geometry.is_file())
        for (const std::string& warning : close_holes(mesh, entry.optional(hole_key)))
          warnings_.add("{}: {}", name, warning);
      region_.place(mesh, geometry, name);
      Bounds bounds = bounding_box(mesh.vertices);
      const Vec3 center = entry.optional(torque_center_key).value_or(bounds.center());
      double filled = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const double low = region_.box.lower[axis], high = region_.box.upper[axis];
        if (!region_.grid.is_periodic[axis] || bounds.upper[axis] - bounds.lower[axis] > high - low) {
          bounds.lower[axis] = std::clamp(bounds.lower[axis], low, high);
          bounds.upper[axis] = std::clamp(bounds.upper[axis], low, high);
        }
        filled *= 1 + (bounds.upper[axis] - bounds.lower[axis]) / region_.grid.spacing;
      }
      cells += filled;
      setup_.obstacles.push_back({name, std::move(mesh), bounds, center, entry.optional(reference_speed_key),
                                  entry.optional(reference_area_key), entry.optional(reference_length_key),
                                  !entry.has(surface_velocity_key), count_of(values_)});
      values_.push_back({entry.place()});
      values_.back().roughness = entry.optional(BoundaryEntry::roughness_key).value_or(0);
      if (entry.has(surface_velocity_key))
        values_.back().velocity = read_quantity(entry, surface_velocity_key);
    }
    return cells;
  }

  [[nodiscard]] lbm::LevelGrid coarsest() const {
    lbm::LevelGrid level{region_.grid};
    for (int face = 0; face < 6; ++face)
      if (region_.has_face(face)) level.face_distances[face] = region_.face_distance[face / 2];
    return level;
  }

  /// Gives the model its levels, where the case has any.
  void refine(const Section& root, const FlowSetup::MemoryCheck& require_memory_fit) const {
    lbm::FlowModel& model = setup_.model;
    Refinements wishes(root, region_, warnings_);
    const std::vector<Section> obstacles = FlowSetup::obstacles_in(root);
    const Vec3 stream = obstacles.empty() ? Vec3() : stream_direction(model);
    for (int n = 0; n < count_of(obstacles); ++n)
      wishes.add_obstacle(n, obstacles[n], setup_.obstacles[n].mesh, stream);
    std::array<bool, 6> is_wall{true, true, true, true, true, true};
    for (const BoundaryEntry& entry : entries_) {
      wishes.add_boundary(entry.section, entry.extent.triangles, entry.extent.faces);
      for (const int face : entry.extent.faces) is_wall[face] = entry.condition == Condition::wall;
    }
    // Solids may fill much of a level.
    const auto require_fit = [&](const VoxelGrid& grid, double cells) {
      require_memory_fit(grid.size, cells / 2);
    };
    const std::vector<lbm::LevelGrid> grids =
        lbm::lay_out_levels(coarsest(), is_wall, region_.dimensions, wishes.all, require_fit);
    if (grids.size() > 1)
      lbm::nest_levels(model, grids,
                       [&](const lbm::LevelGrid& level) { return build(model.domain->velocities, level); });
  }

  [[nodiscard]] lbm::Domain build(const lbm::VelocitySet& velocities, const lbm::LevelGrid& level) const {
    lbm::DomainBuilder builder(
        velocities, region_.pores ? passable_pores(*region_.pores) : Voxels(level.grid, true), region_.grid);
    std::vector<int> triangle_patches(region_.surface ? region_.surface->triangles.size() : 0);
    std::array<int, 6> face_patches{};
    for (const BoundaryEntry& entry : entries_) {
      const int patch = builder.add_patch(entry.condition, entry.rule);
      for (const int t : entry.extent.triangles) triangle_patches[t] = patch;
      for (const int face : entry.extent.faces) face_patches[face] = patch;
    }
    // A surface that lies on a face comes before that face's own wall, and a stream's outlet before its
    // sides.
    std::vector<int> faces = indices(6);
    std::ranges::stable_sort(faces, {}, [&](int face) {
      return std::pair(face_patches[face] == 0 || face / 2 != stream_axis_, -face_patches[face]);
    });
    for (const int face : faces)
      if (const auto distance = level.face_distances[face])
        builder.set_face(face, face_patches[face],
                         *distance + (region_.surface && face_patches[face] == 0 ? 1e-3 : 0));
    if (region_.surface) builder.keep_inside(*region_.surface, triangle_patches);
    for (const FlowObstacle& obstacle : setup_.obstacles)
      builder.add_obstacle(obstacle.mesh, builder.add_patch(Condition::wall));
    lbm::Domain domain = std::move(builder).finish(is_staircase_);
    domain.stream_axis = stream_axis_;
    domain.seals_diagonals = region_.pores.has_value();
    return domain;
  }

  /// Of a whole mesh.
  [[nodiscard]] std::optional<double> hydraulic_diameter() const {
    if (!region_.is_whole_mesh()) return std::nullopt;
    const SurfaceMesh& surface = region_.surface.value();
    std::vector<bool> is_wall(surface.triangles.size(), true);
    for (const BoundaryEntry& entry : entries_)
      for (const int t : entry.extent.triangles) is_wall[t] = entry.condition == Condition::wall;
    double walls = 0;
    for (int t = 0; t < surface.triangle_count(); ++t) walls += is_wall[t] ? area(surface.corners(t)) : 0;
    return 4 * region_.least_fluid_cells() * std::pow(region_.grid.spacing, 3) / walls;
  }

  /// What needs the links of each patch.
  void complete(const std::vector<Section>& obstacles) {
    for (int axis = 0; is_staircase_ && axis < region_.dimensions; ++axis) diagnose_faces(axis, "each face");
    const std::vector<lbm::Patch> patches = lbm::Patch::all_of(setup_.model);
    for (int n = 0; n < count_of(entries_); ++n) complete_boundary(entries_[n], patches[n + 1]);
    for (int n = 0; n < count_of(obstacles); ++n) {
      FlowObstacle& obstacle = setup_.obstacles[n];
      const lbm::Patch& patch = patches[obstacle.patch];
      const Bounds whole = bounding_box(obstacle.mesh.vertices);
      const std::optional<int> level = patch.first_level();
      if (!level)
        obstacles[n].fail(
            nullptr,
            "the obstacle, from {} to {} m, meets no fluid cell of the domain from {} to {} m; check its "
            "place and unit, or lower the spacing",
            format_point(whole.lower), format_point(whole.upper), format_point(region_.box.lower),
            format_point(region_.box.upper));
      const Voxels& fluid = setup_.model.lattices()[level.value()]->fluid;
      obstacle.spacing = fluid.grid.spacing;
      diagnose_thin_parts(obstacle.mesh, fluid, region_.dimensions, obstacles[n],
                          fmt::format("The obstacle '{}'", obstacle.name), warnings_);
      const Vec3 extent = obstacle.bounds.upper - obstacle.bounds.lower;
      std::array<double, 3> sides{extent.x, extent.y, extent.z};
      std::ranges::sort(sides);
      if (const double cells = sides[region_.dimensions == 2 ? 2 : 1] / fluid.grid.spacing; cells < 5)
        warnings_.add(Severity::grave,
                      "The obstacle '{}' is only {:.2g} cells across, so its {} is rough. Lower the spacing.",
                      obstacle.name, cells, is_staircase_ ? "shape" : "force");
    }
  }

 private:
  /// Between openings on two opposite faces, only the pores that join them. An inlet would pump up the
  /// others.
  [[nodiscard]] Voxels passable_pores(const Voxels& pores) const {
    std::vector<int> faces;
    for (const BoundaryEntry& entry : entries_)
      if (lbm::is_inlet_or_outlet(entry.condition))
        faces.insert(faces.end(), entry.extent.faces.begin(), entry.extent.faces.end());
    sort_unique(faces);
    if (faces.size() != 2 || faces[0] / 2 != faces[1] / 2) return pores;
    Voxels passable = keep_percolating(pores, faces[0] / 2);
    if (count_open(passable) == 0) entries_.back().section.fail(nullptr, "no pores connect the two openings");
    return passable;
  }

  /// For what acts half a cell from the nearest centres.
  void diagnose_faces(int axis, std::string_view subject) {
    if (const double shift = 0.5 - region_.face_distance[axis];
        std::abs(shift) > 2e-3 * region_.grid.size[axis])
      warnings_.add("The spacing does not divide the domain along {}, so {} acts {:.2g} cells {} its place.",
                    "xyz"[axis], subject, std::abs(shift), shift > 0 ? "outside" : "inside");
  }

  void complete_boundary(const BoundaryEntry& entry, const lbm::Patch& patch) {
    const Section& section = entry.section;
    if (!patch.first_level())
      section.fail(
          nullptr,
          "the boundary meets no fluid cell: it is covered by a solid or by a later boundary, lies on "
          "a periodic face, or is smaller than a cell");
    for (const int face : entry.extent.faces)
      if (!is_staircase_ && entry.condition != Condition::wall)
        diagnose_faces(face / 2, fmt::format("the boundary '{}'", setup_.boundaries[patch.index - 1].name));
    entry.fit_to(patch, region_, is_staircase_, values_[patch.index]);
  }

  const FlowRegion& region_;
  FlowSetup& setup_;
  Warnings& warnings_;
  std::vector<lbm::BoundaryValue>& values_;
  bool is_staircase_;
  std::vector<BoundaryEntry> entries_;
  std::optional<int> stream_axis_;
};

}  // namespace

void check_probes(const Section& root, const FlowRegion& region, const lbm::FlowModel& model,
                  const std::vector<PointSet>& probes, Warnings& warnings) {
  const std::vector<Section> entries = root[PointSet::probe_key];
  for (int n = 0; n < count_of(probes); ++n) {
    const PointSet& probe = probes[n];
    std::vector<bool> has_value(probe.points.size());
    for (const lbm::LevelPoints& part : lbm::interpolate_on_levels(model.lattices(), probe.points))
      for (int k = 0; k < count_of(part.points); ++k)
        has_value[part.points[k]] = !part.stencils.cells[k].empty();
    std::vector<Vec3> missed;
    for (std::size_t k = 0; k < has_value.size(); ++k)
      if (!has_value[k]) missed.push_back(probe.points[k]);
    if (missed.empty()) continue;
    const bool is_outside = distance_squared(region.box, {missed[0], missed[0]}) > 0;
    if (is_outside && missed.size() == probe.points.size()) region.refuse_outside(entries[n], missed[0]);
    warnings.push_back(missed_points_warning(probe.name, count_of(missed), missed[0]));
  }
}

std::string FlowSetup::name_of(int patch) const {
  if (patch == lbm::DomainBuilder::resting_wall) return "(unnamed)";
  return patch <= count_of(boundaries) ? boundaries[patch - 1].name
                                       : obstacles[patch - 1 - count_of(boundaries)].name;
}

void FlowSetup::record_rules(Result& result) const {
  for (const auto& [name, patch] : boundaries) {
    const lbm::ModelRow& row = lbm::boundary_table()[lbm::rule_of(*model.domain, patch)];
    for (const auto& [key, value] : row.with_defaults(model.domain->rules.at(patch).constants))
      result.method["boundaries"][name][key] = value;
  }
}

KeyList FlowSetup::keys() { return {&BoundaryEntry::key, &obstacle_key, &RefinementKeys::regions}; }
std::vector<Section> FlowSetup::obstacles_in(const Section& root) { return root[obstacle_key]; }
KeyList FlowSetup::obstacle_members() {
  return KeyList{&name_key} + Geometry::keys() + KeyList{&surface_velocity_key, &hole_key};
}

FlowSetup::FlowSetup(const Section& root, const FlowRegion& region, const lbm::VelocitySet& velocities,
                     bool is_steady, const MemoryCheck& require_memory_fit, Warnings& warnings,
                     bool is_staircase) {
  Reader reader(region, *this, warnings, is_staircase);
  reader.add_boundaries(root[BoundaryEntry::key], is_steady);
  require_memory_fit(region.grid.size,
                     std::max(0.0, region.least_fluid_cells() - reader.read_obstacles(root[obstacle_key])));
  model.domain = std::make_shared<const lbm::Domain>(reader.build(velocities, reader.coarsest()));
  model.depth = region.depth;
  model.hydraulic_diameter = reader.hydraulic_diameter();
  if (!is_staircase) reader.refine(root, require_memory_fit);
  if (count_open(model.domain->fluid) == 0)
    root.fail(
        nullptr,
        "no cell is fluid in the domain from {} to {} m; check the `unit` of each file, or lower the spacing",
        format_point(region.box.lower), format_point(region.box.upper));
  reader.complete(root[obstacle_key]);
  if (region.surface)
    diagnose_thin_parts(*region.surface, model.domain->fluid, region.dimensions,
                        root[SurfaceInput::mesh_key][0], "The mesh", warnings);
}

}  // namespace fieldline
