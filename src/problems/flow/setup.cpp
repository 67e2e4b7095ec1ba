#include "problems/flow/setup.hpp"

#include "fieldline/geometry/shapes.hpp"
#include "geometry/holes.hpp"
#include "lbm/boundaries/patch.hpp"

#include "lbm/refinement/levels.hpp"
#include "problems/common/flow_probe.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/flow/inflow_profile.hpp"
#include "problems/flow/refinement.hpp"
#include "problems/flow/thin_parts.hpp"

namespace fieldline {
namespace {

using lbm::Condition;

const ModelKeys rules(lbm::boundary_table(), "type");
const TextKey type_key{{.name = "type",
                        .choices = rules.names,
                        .help = "An outflow is a pressure that lets the sound from an inlet leave."}};
const VectorKey velocity_key{{.name = "velocity",
                              .unit = "m/s",
                              .help = "Of the fluid, or of a wall along itself; in x, y, z and t."}};
const ValueKey speed_key{{.name = "speed",
                          .unit = "m/s",
                          .help = "In place of a velocity: the mean speed of an inflow along the normal."}};
const ValueKey flow_rate_key{
    {.name = "flow_rate", .unit = "m^3/s", .help = "Or its flow into the domain, in t."}};
const TextKey profile_key{{.name = "profile",
                           .fallback = "\"uniform\"",
                           .choices = {"uniform", "parabolic"},
                           .help = "Of a speed or a flow rate."}};
const ValueKey pressure_key{{.name = "pressure",
                             .unit = "Pa",
                             .fallback = "0",
                             .help = "Of a pressure or an outflow; in x, y, z and t."}};
const NumberKey roughness_key{
    {.name = "roughness",
     .unit = "m",
     .range = {0},
     .help = "Of a wall at rest, as a size of sand. It acts through the wall model."}};
const NumberKey intensity_key{
    {.name = "turbulence_intensity",
     .range = {0, 0.3},
     .help = "Of an inlet in three dimensions: the root mean square of each component over the mean inflow. "
             "By default 0.16 Re^(-1/8) into an empty duct with modelled walls, or else 0."}};
const TablesKey boundary_key{{.name = "boundary",
                              .members = FlowSetup::boundary_members() +
                                         KeyList{&intensity_key, &roughness_key, &RefinementKeys::spacing},
                              .help = "A condition on faces of the domain, xmin to zmax, or on groups of the "
                                      "mesh. What none names is a wall "
                                      "at rest. A later entry replaces an earlier one."}};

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
     .members = FlowSetup::obstacle_members() + KeyList{&roughness_key, &RefinementKeys::spacing,
                                                        &reference_speed_key, &reference_area_key,
                                                        &reference_length_key, &torque_center_key},
     .help = "A solid or a sheet. A planar flow meets its section at z = 0."}};

lbm::Quantity quantity_of(const Value& value) {
  if (value.variables().empty()) return value.real({});
  return {[value](Vec3 place, double time) {
            return value.real({place, time});
          },
          value.depends_on_any("xyz"), value.depends_on_any("t")};
}

const lbm::ModelRow& condition_row(const Section& entry) {
  return *std::ranges::find(lbm::boundary_table(), entry[type_key], &lbm::ModelRow::name);
}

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

/// The triangles of the surface and the faces of the box that an entry names.
struct Extent {
  std::vector<int> triangles, faces;
};

Extent read_extent(const Section& entry, const FlowRegion& region) {
  static const SurfaceMesh cube = mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 2);
  const std::vector<std::string> groups = entry[SurfaceInput::groups_key];
  Extent extent;
  if (groups.empty() && region.surface) extent.triangles = all_triangles(*region.surface);
  for (int face = 0; groups.empty() && face < 6; ++face)
    if (region.has_face(face)) extent.faces.push_back(face);
  for (const std::string& name : groups) {
    const auto is_named = [&](const Group& group) {
      return is_same_name(group.name, name) || (group.number && std::to_string(*group.number) == name);
    };
    const auto face = std::ranges::find_if(cube.groups, is_named);
    const bool is_face =
        face != cube.groups.end() &&
        (!region.surface || (region.is_clipped && std::ranges::none_of(region.surface->groups, is_named)));
    if (is_face) {
      extent.faces.push_back(face->number.value_or(0) - 1);
      region.require_face(entry, SurfaceInput::groups_key, extent.faces.back(), face->name);
      continue;
    }
    const std::vector<int> found = entry.within(&SurfaceInput::groups_key, [&] {
      return triangles_in(region.surface ? *region.surface : cube, std::span(&name, 1));
    });
    extent.triangles.insert(extent.triangles.end(), found.begin(), found.end());
  }
  sort_unique(extent.triangles);
  return extent;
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

  void read_boundaries(const std::vector<Section>& entries, bool is_steady) {
    const auto count = [&](Condition condition) {
      return std::ranges::count(entries, condition,
                                [&](const Section& entry) { return condition_row(entry).condition; });
    };
    const auto inlets = count(Condition::velocity),
               outlets = count(Condition::pressure) + count(Condition::outflow);
    BoundaryNames names;
    std::vector<Group> of_surface, of_box;
    for (const Section& entry : entries) {
      const std::string name = names.read(entry, entry[SurfaceInput::groups_key]);
      const lbm::ModelRow& row = condition_row(entry);
      Condition condition = row.condition;
      // Sound rings between an inlet and a fixed pressure. But an outflow delays changes that no inlet
      // announces, such as those of the shares of several outlets.
      if (condition == Condition::pressure && (is_steady || outlets == 1)) condition = Condition::outflow;
      if (condition == Condition::outflow && inlets == 0) condition = Condition::pressure;
      setup_.boundaries.push_back({name, count_of(values_)});
      values_.push_back(read_value(entry, condition));
      entries_.push_back({entry, condition, {row.name, rules.read(entry, row)}, read_extent(entry, region_)});
      of_surface.push_back({name, {}, entries_.back().extent.triangles});
      of_box.push_back({name, {}, entries_.back().extent.faces});
    }
    region_.show(of_surface, of_box);
    find_free_stream();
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
      values_.back().roughness = entry.optional(roughness_key).value_or(0);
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
    for (const Entry& entry : entries_) {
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
    for (const Entry& entry : entries_) {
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
    for (const Entry& entry : entries_)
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
  struct Entry {
    Section section;
    Condition condition;
    lbm::BoundaryRule rule;
    Extent extent;
  };

  /// One that enters through a face of an empty box. Its sound leaves through the pressures beside it.
  void find_free_stream() {
    std::array<Entry*, 6> on_face{};
    for (Entry& entry : entries_)
      for (const int face : entry.extent.faces) on_face[face] = &entry;
    std::vector<int> axes;
    for (int face = 0; face < 6; ++face)
      if (on_face[face] != nullptr && on_face[face]->condition == Condition::velocity)
        axes.push_back(face / 2);
    sort_unique(axes);
    if (axes.size() != 1 || region_.surface || region_.pores || is_staircase_) return;
    for (int face = 0; face < 6; ++face)
      if (face / 2 != axes[0] && on_face[face] != nullptr && lbm::gives_pressure(on_face[face]->condition)) {
        on_face[face]->condition = Condition::outflow;
        stream_axis_ = axes[0];
      }
  }

  /// Between openings on two opposite faces, only the pores that join them. An inlet would pump up the
  /// others.
  [[nodiscard]] Voxels passable_pores(const Voxels& pores) const {
    std::vector<int> faces;
    for (const Entry& entry : entries_)
      if (lbm::is_inlet_or_outlet(entry.condition))
        faces.insert(faces.end(), entry.extent.faces.begin(), entry.extent.faces.end());
    sort_unique(faces);
    if (faces.size() != 2 || faces[0] / 2 != faces[1] / 2) return pores;
    Voxels passable = keep_percolating(pores, faces[0] / 2);
    if (count_open(passable) == 0) entries_.back().section.fail(nullptr, "no pores connect the two openings");
    return passable;
  }

  static lbm::BoundaryValue read_value(const Section& entry, Condition condition) {
    lbm::BoundaryValue boundary_value{entry.place()};
    const bool is_inlet = condition == Condition::velocity;
    const KeySpec* const given =
        is_inlet ? entry.one_of({&velocity_key, &speed_key, &flow_rate_key}) : nullptr;
    const KeyList allowed = is_inlet                         ? KeyList{given, &intensity_key}
                            : condition == Condition::wall   ? KeyList{&velocity_key, &roughness_key}
                            : lbm::gives_pressure(condition) ? KeyList{&pressure_key}
                                                             : KeyList{};
    for (const KeySpec* key :
         KeyList{&velocity_key, &speed_key, &flow_rate_key, &pressure_key, &intensity_key, &roughness_key})
      if (entry.has(*key) && std::ranges::count(allowed, key) == 0)
        entry.fail(key, "a boundary of the type \"{}\" takes no {}; remove it, or change the type",
                   entry[type_key], key->name);
    if (entry.has(velocity_key)) boundary_value.velocity = read_quantity(entry, velocity_key);
    boundary_value.roughness = entry.optional(roughness_key).value_or(0);
    boundary_value.turbulence_intensity = entry.optional(intensity_key);
    if (boundary_value.turbulence_intensity > 0 && entry.dimensions() == 2)
      entry.fail(&intensity_key, "turbulence needs three dimensions; remove this key");
    if (given == &speed_key) boundary_value.inflow = read_quantity(entry, speed_key);
    if (lbm::gives_pressure(condition)) boundary_value.pressure = read_quantity(entry, pressure_key);
    return boundary_value;
  }

  /// For what acts half a cell from the nearest centres.
  void diagnose_faces(int axis, std::string_view subject) {
    if (const double shift = 0.5 - region_.face_distance[axis];
        std::abs(shift) > 2e-3 * region_.grid.size[axis])
      warnings_.add("The spacing does not divide the domain along {}, so {} acts {:.2g} cells {} its place.",
                    "xyz"[axis], subject, std::abs(shift), shift > 0 ? "outside" : "inside");
  }

  void complete_boundary(const Entry& entry, const lbm::Patch& patch) {
    const Section& section = entry.section;
    if (!patch.first_level())
      section.fail(
          nullptr,
          "the boundary meets no fluid cell: it is covered by a solid or by a later boundary, lies on "
          "a periodic face, or is smaller than a cell");
    for (int link = 0; entry.condition == Condition::slip && link < patch.count(); ++link)
      if (!patch.crossing(link).normal_axis())
        section.fail(&type_key, "slip needs flat faces across x, y or z, but the surface is oblique at {}",
                     format_point(patch.place(link)));
    for (const int face : entry.extent.faces)
      if (!is_staircase_ && entry.condition != Condition::wall)
        diagnose_faces(face / 2, fmt::format("the boundary '{}'", setup_.boundaries[patch.index - 1].name));
    if (entry.condition == Condition::velocity && !section.has(velocity_key)) shape_inflow(entry, patch);
  }

  /// A speed that is the same everywhere becomes a flow rate, which the links then carry exactly.
  void shape_inflow(const Entry& entry, const lbm::Patch& patch) {
    lbm::BoundaryValue& boundary_value = values_[patch.index];
    const bool is_parabolic = entry.section[profile_key] == "parabolic";
    if (boundary_value.inflow.varies_in_space) {
      if (is_parabolic)
        entry.section.fail(&profile_key, "the speed has a profile of its own; remove one of the two");
      return;
    }
    const bool is_meshed = entry.extent.faces.empty() && region_.dimensions == 3;
    const bool is_whole = is_meshed && region_.is_whole_mesh();
    const SurfaceMesh inlet =
        is_meshed ? submesh(region_.surface.value(), entry.extent.triangles) : SurfaceMesh();
    const bool has_true_area = is_whole && std::abs(area(inlet) / patch.total_area - 1) < 0.2;
    if (has_true_area)
      boundary_value.area = area(inlet);
    else if (!is_meshed && !is_staircase_)
      boundary_value.area = area_between_walls(patch);
    boundary_value.flow_rate = boundary_value.inflow;
    boundary_value.flow_rate->at = [speed = boundary_value.inflow.at,
                                    size = boundary_value.area.value_or(patch.total_area)](
                                       Vec3 place, double time) { return size * speed(place, time); };
    if (entry.section.has(flow_rate_key))
      boundary_value.flow_rate = quantity_of(entry.section.value(flow_rate_key, "t"));
    boundary_value.inflow = 1;
    if (!is_parabolic) return;
    if (entry.extent.faces.size() > 1)
      entry.section.fail(&profile_key, "a parabola needs one face; give each its own boundary");
    std::vector<Vec3> places(patch.count());
    for (int link = 0; link < patch.count(); ++link) places[link] = patch.place(link);
    const bool is_flat_box = !is_meshed || std::ranges::count(region_.grid.is_periodic, true) > 0;
    boundary_value.inflow =
        is_flat_box ? parabola_over(span_of(patch, region_.box), region_.grid) : parabola_over(inlet, places);
  }

  const FlowRegion& region_;
  FlowSetup& setup_;
  Warnings& warnings_;
  std::vector<lbm::BoundaryValue>& values_;
  bool is_staircase_;
  std::vector<Entry> entries_;
  std::optional<int> stream_axis_;
};

}  // namespace

lbm::Quantity read_quantity(const Section& section, const ValueKey& key, bool in_time) {
  return quantity_of(section.value(key, in_time ? "xyzt" : "xyz"));
}

lbm::VectorQuantity read_quantity(const Section& section, const VectorKey& key, bool in_time) {
  lbm::VectorQuantity vector;
  std::ranges::transform(section.values(key, in_time ? "xyzt" : "xyz"), vector.parts.begin(), quantity_of);
  return vector;
}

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

KeyList FlowSetup::keys() { return {&boundary_key, &obstacle_key, &RefinementKeys::regions}; }
std::vector<Section> FlowSetup::obstacles_in(const Section& root) { return root[obstacle_key]; }
std::vector<Section> FlowSetup::boundaries_in(const Section& root) { return root[boundary_key]; }

double FlowSetup::inflow_speed(const Section& root, const Bounds& box) {
  const Vec3 size = box.upper - box.lower, place = box.lower + 0.47 * size;  // off any axis of symmetry
  const double section = root.dimensions() == 2
                             ? std::min(size.x, size.y)
                             : std::min({size.x * size.y, size.y * size.z, size.z * size.x});
  double speed = 0;
  for (const Section& entry : root[boundary_key]) {
    if (condition_row(entry).condition != Condition::velocity) continue;
    if (entry.has(velocity_key))
      speed = std::max(speed, norm(read_quantity(entry, velocity_key).at(place, 0)));
    if (entry.has(speed_key)) speed = std::max(speed, std::abs(read_quantity(entry, speed_key).at(place, 0)));
    if (entry.has(flow_rate_key))
      speed = std::max(speed, std::abs(entry.value(flow_rate_key, "t").real({})) / section);
  }
  return speed;
}

KeyList FlowSetup::boundary_members() {
  return KeyList{&BoundaryNames::key, &SurfaceInput::groups_key,
                 &type_key,           &velocity_key,
                 &speed_key,          &flow_rate_key,
                 &profile_key,        &pressure_key} +
         rules.keys();
}
KeyList FlowSetup::obstacle_members() {
  return KeyList{&name_key} + Geometry::keys() + KeyList{&surface_velocity_key, &hole_key};
}

FlowSetup::FlowSetup(const Section& root, const FlowRegion& region, const lbm::VelocitySet& velocities,
                     bool is_steady, const MemoryCheck& require_memory_fit, Warnings& warnings,
                     bool is_staircase) {
  Reader reader(region, *this, warnings, is_staircase);
  reader.read_boundaries(root[boundary_key], is_steady);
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
