#include "problems/common/free_body.hpp"

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/shells.hpp"

namespace fieldline {
namespace {

const NumberKey body_density_key{{.name = "density",
                                  .unit = "kg/m^3",
                                  .range = positive,
                                  .help = "Sets it free, as a body of even density."}};
const NumberKey mass_key{
    {.name = "mass", .unit = "kg", .range = positive, .help = "In place of the density."}};
const PointKey mass_center_key{
    {.name = "center_of_mass", .unit = "m", .help = "By default that of its volume."}};
const NumbersKey inertia_key{{.name = "inertia",
                              .unit = "kg m^2",
                              .help = "About that centre: three moments, or three rows, or in two dimensions "
                                      "a number. By default that of an even density."}};
const LabelsKey lock_key{
    {.name = "lock",
     .fallback = "[]",
     .choices = {"x", "y", "z", "rx", "ry", "rz"},
     .help = "The translations along these axes, and the rotations about them, that it lacks."}};
const PointKey start_velocity_key{
    {.name = "initial_velocity", .unit = "m/s", .help = "Of its centre of mass. By default none."}};
const NumbersKey start_spin_key{{.name = "initial_angular_velocity",
                                 .unit = "rad/s",
                                 .help = "A vector, or in two dimensions a number."}};
const NumberKey friction_key{{.name = "friction",
                              .fallback = "0.3",
                              .range = {0, 2},
                              .help = "Coulomb's, where it touches other solids."}};

const PointKey pivot_key{{.name = "center", .unit = "m", .help = "A point on the axis."}};
const PointKey pivot_axis_key{{.name = "axis", .help = "Its direction, in three dimensions."}};
const NumberKey twist_key{
    {.name = "stiffness", .unit = "N m/rad", .fallback = "0", .range = {0}, .help = "Toward the start."}};
const NumberKey twist_damping_key{
    {.name = "damping", .unit = "N m s/rad", .fallback = "0", .range = {0}, .help = "As of a generator."}};
const TableKey hinge_table_key{{.name = "hinge",
                                .members = {&pivot_key, &pivot_axis_key, &twist_key, &twist_damping_key},
                                .help = "A fixed axis, about which alone it turns."}};

const PointKey anchor_key{{.name = "anchor", .unit = "m", .help = "The end that is fixed."}};
const PointKey fairlead_key{{.name = "point",
                             .unit = "m",
                             .help = "The end on the body, at the start. By default its centre of mass."}};
const NumberKey slack_key{
    {.name = "length", .unit = "m", .range = {0}, .help = "Without load. By default that of the start."}};
const NumberKey line_length_key{{.name = "length", .unit = "m", .range = positive, .help = "Without load."}};
const NumberKey stiffness_key{
    {.name = "stiffness", .unit = "N/m", .fallback = "0", .range = {0}, .help = "It also pushes."}};
const NumberKey damping_key{
    {.name = "damping", .unit = "N s/m", .fallback = "0", .range = {0}, .help = "Along it."}};
const TablesKey spring_key{{.name = "spring",
                            .members = {&anchor_key, &fairlead_key, &slack_key, &stiffness_key, &damping_key},
                            .help = "A straight spring and damper. One of no length acts along all axes."}};
const NumberKey weight_key{{.name = "weight", .unit = "N/m", .range = positive, .help = "In the fluid."}};
const NumberKey rigidity_key{{.name = "axial_stiffness",
                              .unit = "N",
                              .range = positive,
                              .help = "EA. By default the weight of 1000 km, as of a steel chain."}};
const TablesKey mooring_key{
    {.name = "mooring",
     .members = {&anchor_key, &fairlead_key, &line_length_key, &weight_key, &rigidity_key},
     .help = "A catenary line, whose slack lies on a level bed at its anchor."}};

KeyList details() {
  return {&mass_center_key, &inertia_key,     &lock_key,   &start_velocity_key, &start_spin_key,
          &friction_key,    &hinge_table_key, &spring_key, &mooring_key};
}

void read_inertia(const Section& entry, double depth, bodies::MassProperties& properties) {
  const std::vector<double> given = entry[inertia_key];
  std::array<Vec3, 3>& rows = properties.inertia;
  if (entry.dimensions() == 2 ? given.size() != 1 : given.size() != 3 && given.size() != 9)
    entry.fail(&inertia_key, "give {}",
               entry.dimensions() == 2 ? "one number" : "three moments, or three rows of three");
  for (int n = 0; n < 9; ++n)
    rows[n / 3][n % 3] = (given.size() == 9 ? given[n]
                          : n % 4 == 0      ? given[n / 4 % given.size()]
                                            : 0) /
                         depth;
  const Vec3 minors = cross(rows[0], rows[1]);
  const double skew = norm({rows[0].y - rows[1].x, rows[0].z - rows[2].x, rows[1].z - rows[2].y});
  if (!(rows[0].x > 0 && minors.z > 0 && dot(minors, rows[2]) > 0 && skew <= 1e-6 * rows[0].x))
    entry.fail(&inertia_key, "it must be symmetric, and positive about every axis");
}

bodies::MassProperties read_properties(const Section& entry, SurfaceMesh surface, double depth) {
  orient_shells(surface);
  bodies::MassProperties properties =
      entry.dimensions() == 2 ? bodies::section_properties(surface) : bodies::mass_properties(surface);
  if (!(properties.mass > 0)) entry.fail(nullptr, "a free body needs a volume");
  const double density = entry.one_of({&body_density_key, &mass_key}) == &mass_key
                             ? entry[mass_key] / depth / properties.mass
                             : entry[body_density_key];
  properties.mass *= density;
  for (Vec3& row : properties.inertia) row = density * row;
  properties.center = entry.optional(mass_center_key).value_or(properties.center);
  if (const Bounds box = bounding_box(surface.vertices);
      distance(properties.center, box.center()) > 5 * box.diagonal())
    entry.fail(&mass_center_key,
               "it lies far outside the body, which reaches from {} to {} m; check its unit",
               format_point(box.lower), format_point(box.upper));
  if (entry.has(inertia_key)) read_inertia(entry, depth, properties);
  return properties;
}

void read_tethers(const Section& entry, double depth, Vec3 gravity, bodies::RigidBody& body) {
  const auto add = [&](const Section& line) -> bodies::Tether& {
    return body.tethers.emplace_back(
        bodies::Tether{line[anchor_key], line.optional(fairlead_key).value_or(body.properties.center)});
  };
  for (const Section& spring : entry[spring_key]) {
    bodies::Tether& tether = add(spring);
    const double start = distance(tether.anchor, tether.point);
    tether.length = spring.optional(slack_key).value_or(start > 1e-9 * norm(tether.point) ? start : 0);
    tether.stiffness = spring[stiffness_key] / depth;
    tether.damping = spring[damping_key] / depth;
  }
  for (const Section& mooring : entry[mooring_key]) {
    bodies::Tether& tether = add(mooring);
    tether.length = mooring[line_length_key];
    if (!(dot(gravity, tether.anchor - tether.point) > 0))
      mooring.fail(&anchor_key,
                   "a mooring hangs under gravity from its point on the body, so the anchor must lie lower; "
                   "or use a spring");
    if (const double chord = distance(tether.anchor, tether.point);
        tether.length < chord * (mooring.has(rigidity_key) ? 0.5 : 0.999))
      mooring.fail(&line_length_key, "its ends are {:.4g} m apart; lengthen it", chord);
    tether.weight = mooring[weight_key] / depth * normalized(gravity);
    tether.stiffness =
        mooring.optional(rigidity_key).value_or(1e6 * mooring[weight_key]) / tether.length / depth;
  }
}

}  // namespace

KeyList free_body_keys() { return KeyList{&body_density_key, &mass_key} + details(); }

std::optional<bodies::RigidBody> read_free_body(const Section& entry, SurfaceMesh surface, double depth,
                                                Vec3 gravity) {
  if (!entry.has(body_density_key) && !entry.has(mass_key)) {
    for (const KeySpec* key : details())
      if (entry.is_given(*key))
        entry.fail(key, "only a free body has this; give the obstacle a `density` or a `mass`");
    return std::nullopt;
  }
  const bool is_planar = entry.dimensions() == 2;
  bodies::RigidBody body{read_properties(entry, std::move(surface), depth)};
  const std::vector<std::string> locks = entry[lock_key];
  for (int n = 0; n < 6; ++n)
    body.is_locked[n] = (is_planar && n >= 2 && n < 5) || std::ranges::count(locks, lock_key.choices[n]) > 0;
  body.friction = entry[friction_key];
  body.velocity = entry.optional(start_velocity_key).value_or(Vec3());
  if (entry.has(start_spin_key)) {
    const std::vector<double> spin = entry[start_spin_key];
    if (spin.size() != (is_planar ? 1 : 3))
      entry.fail(&start_spin_key, "give {}", is_planar ? "one number" : "three numbers");
    body.spin = is_planar ? Vec3{0, 0, spin[0]} : Vec3{spin[0], spin[1], spin[2]};
  }
  if (entry.has(hinge_table_key)) {
    if (!locks.empty()) entry.fail(&lock_key, "a hinge leaves only one rotation; remove this key");
    const Section hinge = entry[hinge_table_key];
    body.hinge = {hinge[pivot_key], is_planar ? Vec3{0, 0, 1} : hinge.direction(pivot_axis_key),
                  hinge[twist_key] / depth, hinge[twist_damping_key] / depth};
    if (!entry.has(start_velocity_key))
      body.velocity = cross(body.spin, body.properties.center - body.hinge->center);
  }
  read_tethers(entry, depth, gravity, body);
  return body;
}

void add_motion(Readings& readings, const bodies::Dynamics& dynamics, int body, int dimensions,
                double depth) {
  const bodies::Motion motion = dynamics.present(body);
  readings.add("center_m", motion.center, dimensions)
      .add_axial("rotation_deg", 180 / pi * motion.rotation, dimensions)
      .add("velocity_m_per_s", motion.velocity, dimensions)
      .add_axial("angular_velocity_rad_per_s", motion.spin, dimensions);
  const std::vector<double> tensions =
      transformed(dynamics.tensions(body), [&](double tension) { return depth * tension; });
  if (!tensions.empty()) readings.add("tension_n", tensions, 0, count_of(tensions));
}

}  // namespace fieldline
