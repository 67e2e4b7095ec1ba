#include "fieldline/lbm/flow_model.hpp"

namespace fieldline::lbm {
namespace {

bool is_balanced(const FlowModel& model, int axis) {
  const Quantity& force = model.body_force.parts[axis];
  return !model.domain->grid().is_periodic[axis] && !force.varies_in_space && !force.varies_in_time;
}

}  // namespace

double FlowModel::cell_volume() const {
  const double spacing = domain->grid().spacing;
  return spacing * spacing * (domain->velocities.dimensions() == 2 ? depth : spacing);
}

Vec3 FlowModel::hydrostatic_gradient() const {
  Vec3 gradient;
  for (int axis = 0; axis < domain->velocities.dimensions(); ++axis) {
    if (!domain->grid().is_periodic[axis]) gradient[axis] = density * gravity[axis];
    if (is_balanced(*this, axis)) gradient[axis] += body_force.parts[axis].at({}, 0);
  }
  return gradient;
}

VectorQuantity FlowModel::acceleration() const {
  VectorQuantity left;
  for (int axis = 0; axis < domain->velocities.dimensions(); ++axis) {
    if (is_balanced(*this, axis)) continue;
    left.parts[axis] = body_force.parts[axis];
    left.parts[axis].at = [force = body_force.parts[axis].at, mass = density,
                           pull = domain->grid().is_periodic[axis] ? gravity[axis] : 0](
                              Vec3 place, double time) { return pull + force(place, time) / mass; };
  }
  return left;
}

}  // namespace fieldline::lbm
