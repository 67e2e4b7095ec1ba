#include "problems/common/fluid_keys.hpp"

namespace fieldline {

const PointKey FluidKeys::gravity{
    {.name = "gravity", .unit = "m/s^2", .fallback = "[0, 0, 0]", .help = "Acceleration."}};
const NumberKey FluidKeys::density{
    {.name = "density", .unit = "kg/m^3", .range = positive, .help = "Of the fluid."}};
const NumberKey FluidKeys::kinematic{
    {.name = "kinematic_viscosity", .unit = "m^2/s", .range = positive, .help = "Of the fluid."}};
const NumberKey FluidKeys::dynamic{{.name = "dynamic_viscosity",
                                    .unit = "Pa s",
                                    .range = positive,
                                    .help = "In place of the kinematic one."}};
const VectorKey FluidKeys::velocity{
    {.name = "velocity", .unit = "m/s", .help = "In x, y and z. By default at rest."}};

double read_kinematic_viscosity(const Section& fluid) {
  const bool is_dynamic = fluid.one_of({&FluidKeys::kinematic, &FluidKeys::dynamic}) == &FluidKeys::dynamic;
  return is_dynamic ? fluid[FluidKeys::dynamic] / fluid[FluidKeys::density] : fluid[FluidKeys::kinematic];
}

Vec3 read_force(const Section& section, const PointKey& key) {
  const Vec3 force = section[key];
  if (section.dimensions() == 2 && force.z != 0)
    section.fail(&key, "the case has two dimensions, so there is no z component; remove it");
  return force;
}

}  // namespace fieldline
