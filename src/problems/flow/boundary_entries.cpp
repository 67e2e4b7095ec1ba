#include "problems/flow/boundary_entries.hpp"

#include "fieldline/geometry/shapes.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/flow/inflow_profile.hpp"
#include "problems/flow/refinement.hpp"

namespace fieldline {
namespace {

using lbm::Condition;
using Extent = BoundaryEntry::Extent;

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
const NumberKey intensity_key{
    {.name = "turbulence_intensity",
     .range = {0, 0.3},
     .help = "Of an inlet in three dimensions: the root mean square of each component over the mean inflow. "
             "By default 0.16 Re^(-1/8) into an empty duct with modelled walls, or else 0."}};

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

lbm::BoundaryValue read_value(const Section& entry, Condition condition) {
  lbm::BoundaryValue boundary_value{entry.place()};
  const bool is_inlet = condition == Condition::velocity;
  const KeySpec* const given = is_inlet ? entry.one_of({&velocity_key, &speed_key, &flow_rate_key}) : nullptr;
  const KeyList allowed = is_inlet ? KeyList{given, &intensity_key}
                          : condition == Condition::wall
                              ? KeyList{&velocity_key, &BoundaryEntry::roughness_key}
                          : lbm::gives_pressure(condition) ? KeyList{&pressure_key}
                                                           : KeyList{};
  for (const KeySpec* key : KeyList{&velocity_key, &speed_key, &flow_rate_key, &pressure_key, &intensity_key,
                                    &BoundaryEntry::roughness_key})
    if (entry.has(*key) && std::ranges::count(allowed, key) == 0)
      entry.fail(key, "a boundary of the type \"{}\" takes no {}; remove it, or change the type",
                 entry[type_key], key->name);
  if (entry.has(velocity_key)) boundary_value.velocity = read_quantity(entry, velocity_key);
  boundary_value.roughness = entry.optional(BoundaryEntry::roughness_key).value_or(0);
  boundary_value.turbulence_intensity = entry.optional(intensity_key);
  if (boundary_value.turbulence_intensity > 0 && entry.dimensions() == 2)
    entry.fail(&intensity_key, "turbulence needs three dimensions; remove this key");
  if (given == &speed_key) boundary_value.inflow = read_quantity(entry, speed_key);
  if (lbm::gives_pressure(condition)) boundary_value.pressure = read_quantity(entry, pressure_key);
  return boundary_value;
}

/// A speed that is the same everywhere becomes a flow rate, which the links then carry exactly.
void shape_inflow(const BoundaryEntry& entry, const lbm::Patch& patch, const FlowRegion& region,
                  bool is_staircase, lbm::BoundaryValue& boundary_value) {
  const bool is_parabolic = entry.section[profile_key] == "parabolic";
  if (boundary_value.inflow.varies_in_space) {
    if (is_parabolic)
      entry.section.fail(&profile_key, "the speed has a profile of its own; remove one of the two");
    return;
  }
  const bool is_meshed = entry.extent.faces.empty() && region.dimensions == 3;
  const bool is_whole = is_meshed && region.is_whole_mesh();
  const SurfaceMesh inlet =
      is_meshed ? submesh(region.surface.value(), entry.extent.triangles) : SurfaceMesh();
  const bool has_true_area = is_whole && std::abs(area(inlet) / patch.total_area - 1) < 0.2;
  if (has_true_area)
    boundary_value.area = area(inlet);
  else if (!is_meshed && !is_staircase)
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
  const bool is_flat_box = !is_meshed || std::ranges::count(region.grid.is_periodic, true) > 0;
  boundary_value.inflow =
      is_flat_box ? parabola_over(span_of(patch, region.box), region.grid) : parabola_over(inlet, places);
}

}  // namespace

const NumberKey BoundaryEntry::roughness_key{
    {.name = "roughness",
     .unit = "m",
     .range = {0},
     .help = "Of a wall at rest, as a size of sand. It acts through the wall model."}};
const TablesKey BoundaryEntry::key{
    {.name = "boundary",
     .members = members() + KeyList{&intensity_key, &roughness_key, &RefinementKeys::spacing},
     .help = "A condition on faces of the domain, xmin to zmax, or on groups of the "
             "mesh. What none names is a wall "
             "at rest. A later entry replaces an earlier one."}};

KeyList BoundaryEntry::members() {
  return KeyList{&BoundaryNames::key, &SurfaceInput::groups_key,
                 &type_key,           &velocity_key,
                 &speed_key,          &flow_rate_key,
                 &profile_key,        &pressure_key} +
         rules.keys();
}

lbm::Quantity read_quantity(const Section& section, const ValueKey& key, bool in_time) {
  return quantity_of(section.value(key, in_time ? "xyzt" : "xyz"));
}

lbm::VectorQuantity read_quantity(const Section& section, const VectorKey& key, bool in_time) {
  lbm::VectorQuantity vector;
  std::ranges::transform(section.values(key, in_time ? "xyzt" : "xyz"), vector.parts.begin(), quantity_of);
  return vector;
}

void BoundaryEntry::fit_to(const lbm::Patch& patch, const FlowRegion& region, bool is_staircase,
                           lbm::BoundaryValue& given) const {
  for (int link = 0; condition == Condition::slip && link < patch.count(); ++link)
    if (!patch.crossing(link).normal_axis())
      section.fail(&type_key, "slip needs flat faces across x, y or z, but the surface is oblique at {}",
                   format_point(patch.place(link)));
  if (condition == Condition::velocity && !section.has(velocity_key))
    shape_inflow(*this, patch, region, is_staircase, given);
}

std::vector<BoundaryEntry> read_boundaries(const std::vector<Section>& sections, const FlowRegion& region,
                                           bool is_steady) {
  const auto count = [&](Condition condition) {
    return std::ranges::count(sections, condition,
                              [&](const Section& entry) { return condition_row(entry).condition; });
  };
  const auto inlets = count(Condition::velocity),
             outlets = count(Condition::pressure) + count(Condition::outflow);
  BoundaryNames names;
  std::vector<BoundaryEntry> entries;
  std::vector<Group> of_surface, of_box;
  for (const Section& entry : sections) {
    const std::string name = names.read(entry, entry[SurfaceInput::groups_key]);
    const lbm::ModelRow& row = condition_row(entry);
    Condition condition = row.condition;
    // Sound rings between an inlet and a fixed pressure. But an outflow delays changes that no inlet
    // announces, such as those of the shares of several outlets.
    if (condition == Condition::pressure && (is_steady || outlets == 1)) condition = Condition::outflow;
    if (condition == Condition::outflow && inlets == 0) condition = Condition::pressure;
    lbm::BoundaryValue value = read_value(entry, condition);
    entries.push_back({entry,
                       name,
                       condition,
                       {row.name, rules.read(entry, row)},
                       read_extent(entry, region),
                       std::move(value)});
    of_surface.push_back({name, {}, entries.back().extent.triangles});
    of_box.push_back({name, {}, entries.back().extent.faces});
  }
  region.show(of_surface, of_box);
  return entries;
}

std::optional<int> find_free_stream(std::span<BoundaryEntry> entries, const FlowRegion& region) {
  std::array<BoundaryEntry*, 6> on_face{};
  for (BoundaryEntry& entry : entries)
    for (const int face : entry.extent.faces) on_face[face] = &entry;
  std::vector<int> axes;
  for (int face = 0; face < 6; ++face)
    if (on_face[face] != nullptr && on_face[face]->condition == Condition::velocity) axes.push_back(face / 2);
  sort_unique(axes);
  if (axes.size() != 1 || region.surface || region.pores) return std::nullopt;
  std::optional<int> axis;
  for (int face = 0; face < 6; ++face)
    if (face / 2 != axes[0] && on_face[face] != nullptr && lbm::gives_pressure(on_face[face]->condition)) {
      on_face[face]->condition = Condition::outflow;
      axis = axes[0];
    }
  return axis;
}

double guess_inflow_speed(const Section& root, const Bounds& box) {
  const Vec3 size = box.upper - box.lower, place = box.lower + 0.47 * size;  // off any axis of symmetry
  const double section = root.dimensions() == 2
                             ? std::min(size.x, size.y)
                             : std::min({size.x * size.y, size.y * size.z, size.z * size.x});
  double speed = 0;
  const auto add = [&](const lbm::Quantity& part, double factor) {
    try {
      speed = std::max(speed, factor * std::abs(part.at(place, 0)));
    } catch (const InputError&) {
      return;  // a profile need not reach beyond its inlet
    }
  };
  for (const Section& entry : root[BoundaryEntry::key]) {
    if (condition_row(entry).condition != Condition::velocity) continue;
    if (entry.has(velocity_key))
      for (const lbm::Quantity& part : read_quantity(entry, velocity_key).parts) add(part, 1);
    if (entry.has(speed_key)) add(read_quantity(entry, speed_key), 1);
    if (entry.has(flow_rate_key)) add(quantity_of(entry.value(flow_rate_key, "t")), 1 / section);
  }
  return speed;
}

}  // namespace fieldline
