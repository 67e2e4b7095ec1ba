#include "problems/free_surface/setup.hpp"

#include "fieldline/geometry/shells.hpp"

#include "fieldline/base/host.hpp"
#include "problems/common/free_body.hpp"

namespace fieldline {
namespace {

const std::vector<std::string> face_names{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};

const LabelsKey faces_key{
    {.name = "groups",
     .fallback = "[]",
     .help = "Faces of the domain, xmin to zmax. None means all of them, and the [mesh]."}};
const PointKey torque_center_key{{.name = "torque_center",
                                  .unit = "m",
                                  .help = "By default the middle of its bounding box or of the domain, or "
                                          "its centre of mass. It follows a motion."}};
const TablesKey boundary_key{
    {.name = "boundary",
     .members = KeyList{&BoundaryNames::key, &faces_key, &SurfaceDomain::type_key, &torque_center_key} +
                Passages::keys(),
     .help = "What none names is a wall. A later entry replaces an earlier one."}};

const TextKey name_key{{.name = "name", .help = "Name in the results."}};
const VectorKey shift_key{{.name = "translate", .unit = "m", .help = "In t."}};
const PointKey axis_key{{.name = "axis", .help = "Its direction; in two dimensions, z by default."}};
const ValueKey degrees_key{{.name = "degrees", .unit = "degree", .help = "In t, by the right-hand rule."}};
const PointKey hinge_key{{.name = "center", .unit = "m", .help = "A point on the axis."}};
const TableKey turn_key{{.name = "rotate",
                         .members = {&axis_key, &degrees_key, &hinge_key},
                         .help = "Before the translation, as of a flap."}};
const TableKey motion_key{{.name = "motion",
                           .members = {&shift_key, &turn_key},
                           .help = "Where it is at each time, from where its other keys put it."}};
const TablesKey obstacle_key{{.name = "obstacle",
                              .members = KeyList{&name_key} + Geometry::keys() +
                                         KeyList{&motion_key, &torque_center_key} + free_body_keys(),
                              .help = "A solid. A planar flow meets its section at z = 0."}};

sph::Basin make_basin(const Section& root, const FlowRegion& region, double support) {
  return root.within(&FlowRegion::domain_key, [&] {
    const double spacing = region.grid.spacing;
    const Vec3 sites = sph::Basin::count_sites(region.dimensions, region.box, spacing);
    // A label, and three marks in the search for the walls.
    if (const double bytes = 5 * sites.x * sites.y * sites.z;
        bytes > static_cast<double>(available_host_memory()))
      throw InputError("its lattice needs {} of memory, more than the host has; raise the spacing",
                       format_bytes(bytes));
    return sph::Basin(region.dimensions, region.box, region.grid.is_periodic, spacing, support * spacing);
  });
}

std::function<Placement(double)> read_motion(const Section& motion) {
  if (!motion.has(shift_key) && !motion.has(turn_key))
    motion.fail(nullptr, "the motion is empty; give it `translate` or `rotate`");
  Placement fixed;
  std::optional<Value> degrees;
  if (motion.has(turn_key)) {
    const Section turn = motion[turn_key];
    if (motion.dimensions() == 3 || turn.has(axis_key)) fixed.axis = turn.direction(axis_key);
    if (motion.dimensions() == 2 && std::hypot(fixed.axis.x, fixed.axis.y) > 0)
      turn.fail(&axis_key, "the case has two dimensions, so the axis is z; remove this key");
    fixed.center = turn[hinge_key];
    degrees = turn.value(degrees_key, "t");
  }
  return [fixed, degrees,
          shift = motion.has(shift_key) ? read_vector(motion, shift_key, "t") : nullptr](double time) {
    Placement placement = fixed;
    if (degrees) placement.radians = degrees->real({{}, time}) * pi / 180;
    if (shift) placement.translation = shift({{}, time});
    return placement;
  };
}

void require_inertia(const Section& entry, const sph::Body& body, double spacing, double density) {
  if (const double lightness = density / body.densest_fluid; lightness > 1)
    entry.fail(nullptr,
               "the body is lighter than the scheme can hold. Lower the spacing to {:.2g} m, or raise its "
               "mass and its inertia {:.2g} times",
               0.95 * spacing / lightness, 1.05 * lightness);
}

/// A thin part gets no particles, however thick the others in its file are.
void diagnose_shells(const Section& entry, const SurfaceMesh& surface, const sph::Basin& basin,
                     const std::string& name, Warnings& warnings) {
  SurfaceMesh whole{surface.vertices, surface.triangles};
  const std::vector<Shell> shells = orient_shells(whole);
  int specks = 0;
  for (const Shell& shell : shells) {
    if (shells.size() == 1 || shell.depth > 0) continue;
    const SurfaceMesh part = bare_submesh(whole, shell.triangles);
    const Bounds box = bounding_box(part.vertices);
    Vec3 middle = box.center(), size = box.upper - box.lower;
    if (basin.dimensions == 2 && box.lower.z <= 0 && box.upper.z >= 0) middle.z = size.z = 0;
    if (distance_squared(basin.box, {middle, middle}) > 0 || basin.is_buried(middle) ||
        basin.sites_within(part) > 0)
      continue;
    if (norm(size) > 3 * basin.spacing.x)
      entry.fail(
          nullptr,
          "a part of the obstacle '{}', from {} to {} m, is thinner than the spacing of {:.3g} m and gets no "
          "particle. Lower the spacing, or thicken or remove the part",
          name, format_point(box.lower), format_point(box.upper), basin.spacing.x);
    ++specks;
  }
  if (specks > 0)
    warnings.add("The fluid does not feel {} of the obstacle '{}', thinner than the spacing.",
                 counted(specks, "small part"), name);
}

/// Whether the middle of the box is solid, with room for fluid beneath and around it but none above.
bool is_cup(const sph::Basin& basin, sph::Upward up) {
  const Index3 middle{basin.grid.size[0] / 2, basin.grid.size[1] / 2, basin.grid.size[2] / 2};
  for (int face = 0; face < 2 * basin.dimensions; ++face) {
    const int axis = face / 2, step = face % 2 == 0 ? -1 : 1;
    Index3 site = middle;
    const auto is_within = [&] { return site[axis] >= 0 && site[axis] < basin.grid.size[axis]; };
    while (is_within() && basin.is_fixed_solid(site)) site[axis] += step;
    if (is_within() == (axis == up.axis && step == up.sign)) return false;
  }
  return true;
}

constexpr std::string_view cup_advice =
    "A [mesh] holds the fluid within its surface; a tank whose walls have a thickness must be an "
    "[[obstacle]] in a box";

}  // namespace

const TextKey SurfaceDomain::type_key{
    {.name = "type",
     .choices = {"wall", "slip", "open", "velocity", "outflow", "wave", "absorbing"},
     .help = "The load on the first two is reported. Fluid that crosses an open face is lost. A wave also "
             "absorbs what returns."}};

const TablesKey SurfaceDomain::region_key{
    {.name = "region",
     .members = Geometry::keys(),
     .help = "Geometries that hold fluid at the start, but for the solids in them."}};

KeyList SurfaceDomain::keys() { return {&boundary_key, &obstacle_key}; }

SpacingNeeds SurfaceDomain::spacing_needs(const Section& root, const Section& fluid) {
  SpacingNeeds needs{root[obstacle_key], 12, 1e6, 0};
  std::ranges::copy(fluid[region_key], std::back_inserter(needs.bodies));
  return needs;
}

std::function<Vec3(const Arguments&)> read_vector(const Section& section, const VectorKey& key,
                                                  std::string_view variables) {
  return [parts = section.values(key, variables)](const Arguments& arguments) {
    Vec3 vector;
    for (int axis = 0; axis < count_of(parts); ++axis) vector[axis] = parts[axis].real(arguments);
    return vector;
  };
}

SurfaceDomain::SurfaceDomain(const Section& root, const Section& fluid, const FlowRegion& region,
                             const Conditions& conditions, Warnings& warnings)
    : basin(make_basin(root, region, conditions.support)), has_mesh_(region.surface.has_value()) {
  read_boundaries(root[boundary_key], region);
  read_obstacles(root[obstacle_key], region, conditions, warnings);
  read_fluid(fluid, region, warnings);
  passages.lay_out(basin, conditions.gravity, region.depth, warnings);
}

void SurfaceDomain::read_boundaries(const std::vector<Section>& entries, const FlowRegion& region) {
  int container = 0;
  BoundaryNames names;
  std::vector<Group> shown;
  for (const Section& entry : entries) {
    const std::vector<std::string> groups = entry[faces_key];
    std::optional<int> body;
    const std::string type = entry[type_key];
    if (type == "wall" || type == "slip") {
      const std::string name = names.read(entry, groups);
      body = basin.add_body(
          {type == "slip", true, entry.optional(torque_center_key).value_or(basin.box.center())});
      loaded.push_back({"boundaries", name, *body});
      if (groups.empty()) container = *body;
    } else {
      (void)entry.optional(BoundaryNames::key);
      if (groups.empty() && type != "open")
        entry.fail(&type_key, "name its faces, as in groups = [\"xmin\"]");
      if (groups.empty() && has_mesh_)
        entry.fail(&type_key, "the [mesh] cannot be open; name faces of its box, as in groups = [\"zmax\"]");
    }
    shown.push_back({body ? loaded.back().name : type, {}, {}});
    const auto set_face = [&](int face) {
      basin.set_face(face, body);
      passages.entries[face] = body || type == "open" ? std::nullopt : std::optional(entry);
      shown.back().triangles.push_back(face);
    };
    for (int face = 0; groups.empty() && face < 6; ++face)
      if (region.has_face(face)) set_face(face);
    for (const std::string& name : groups) {
      int face = 0;
      while (face < 6 && name != face_names[face] && name != std::to_string(face + 1)) ++face;
      if (face == 6)
        entry.fail(&faces_key, "'{}' is no face of the domain{} The faces are {}", name,
                   suggestion(name, face_names), join(face_names));
      region.require_face(entry, faces_key, face, name);
      set_face(face);
    }
  }
  region.show({}, shown);
  if (region.surface) basin.keep_inside(*region.surface, container);
}

void SurfaceDomain::read_obstacles(const std::vector<Section>& entries, const FlowRegion& region,
                                   const Conditions& conditions, Warnings& warnings) {
  const std::vector<std::string> names = read_names(entries, name_key);
  for (std::size_t n = 0; n < entries.size(); ++n) {
    const Section& entry = entries[n];
    const Geometry geometry(entry, warnings);
    SurfaceMesh surface = region.closed_surface(entry, geometry, names[n], warnings);
    const auto free = read_free_body(entry, surface, region.depth, conditions.gravity);
    if (free && entry.has(motion_key))
      entry.fail(&motion_key,
                 "a body with a density or a mass moves as the fluid drives it; remove one or the other");

    Vec3 center = entry.optional(torque_center_key)
                      .value_or(free ? free->properties.center : bounding_box(surface.vertices).center());
    if (region.dimensions == 2) center.z = 0;
    const int body = basin.add_body(
        {false, true, center, entry.has(motion_key) ? read_motion(entry[motion_key]) : nullptr, free});
    if (entry.within(nullptr, [&] { return basin.add_solid(surface, body, conditions.duration); }) == 0)
      entry.fail(nullptr,
                 "the obstacle '{}', from {} to {} m, gets no particle: it lies outside the domain or inside "
                 "another solid, or is thinner than the spacing of {:.3g} m. Check its place and its unit",
                 names[n], format_point(basin.bodies[body].extent.lower),
                 format_point(basin.bodies[body].extent.upper), region.grid.spacing);
    require_inertia(entry, basin.bodies[body], basin.spacing.x, conditions.density);
    diagnose_shells(entry, surface, basin, names[n], warnings);
    loaded.push_back({"obstacles", names[n], body, std::move(surface)});
  }
}

void SurfaceDomain::read_fluid(const Section& fluid, const FlowRegion& region, Warnings& warnings) {
  std::int64_t total = 0;
  int index = 0;
  for (const Section& entry : fluid[region_key]) {
    const Geometry geometry(entry, warnings);
    const SurfaceMesh surface = region.closed_surface(entry, geometry, "fluid", warnings);
    const std::int64_t taken = entry.within(nullptr, [&] { return basin.add_fluid(surface); });
    const std::string name = fmt::format("fluid.region.{}", index++);
    if (taken == 0)
      warnings.add(
          "{} adds no fluid: it lies outside the domain, in a solid or in an earlier region, or "
          "is thinner than the spacing.",
          name);
    total += taken;
  }
  if (total == 0)
    fluid.fail(&region_key,
               "there is no fluid: no region holds a particle within the domain, from {} to {} m, and "
               "outside the solids. Check its place and its size{}",
               format_point(basin.box.lower), format_point(basin.box.upper),
               has_mesh_ ? fmt::format(". {}", cup_advice) : "");
}

void SurfaceDomain::require_clearance(const Section& root, const sph::Model& model) const {
  const std::optional<sph::Overlap> overlap = find_overlap(model);
  if (!overlap) return;
  const auto found = std::ranges::find(loaded, overlap->body, &LoadedBody::body);
  root[obstacle_key][std::ranges::count(loaded.begin(), found, "obstacles", &LoadedBody::kind)].fail(
      nullptr,
      "the free body '{}' reaches into a wall or another solid at {} m; move it clear, or give it a hinge, "
      "or lock its translation across that surface",
      found->name, format_point(overlap->point));
}

void SurfaceDomain::diagnose_walls(const sph::Model& model, Vec3 gravity, Warnings& warnings) const {
  const auto up = find_upward(*model.basin, gravity);
  if (has_mesh_ && up && std::ranges::count(loaded, "obstacles", &LoadedBody::kind) == 0 &&
      is_cup(*model.basin, *up))
    warnings.add(Severity::grave, "The fluid seems to fill the walls of a cup. {}.", cup_advice);
  std::vector<int> balance(model.basin->bodies.size());
  for (const sph::WallSite& wall : *model.walls)
    if (wall.is_exposed) balance[wall.body] += wall.is_thin ? 3 : -1;
  for (const LoadedBody& body : loaded)
    if (balance[body.body] > 0)
      warnings.add(
          "Much of '{}' is thinner than the {:.3g} m over which particles feel each other, so its load is "
          "uncertain and fluid on its two sides interacts. Thicken it, or lower the spacing.",
          body.name, model.basin->support);
}

}  // namespace fieldline
