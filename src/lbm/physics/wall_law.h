// The law of the wall, and the slip that makes a wall bear its stress; wall_model.hpp has the outline.

/// Von Karman's constant.
FL_INLINE scalar karman(void) { return FL_CONSTANT(0.41); }

/// The speed at a height, both in wall units: Reichardt's profile (1951), which joins the viscous sublayer to
/// ln(y) / 0.41 + 5.2. Sand of the size `roughness` lowers it as in Colebrook's formula.
FL_FUNCTION scalar speed_in_wall_units(scalar y, scalar roughness) {
  const scalar logarithmic = (log1p(karman() * y) - log1p(FL_CONSTANT(0.26) * roughness)) / karman();
  const scalar buffer = FL_CONSTANT(7.37) * (1 - exp(-y / 11) - y / 11 * exp(-y / 3));
  return larger(logarithmic + buffer, smaller(y / 2, FL_CONSTANT(1)));
}

/// Of a flow that has this speed at this height.
FL_FUNCTION scalar friction_velocity(scalar speed, scalar height, scalar roughness, scalar viscosity) {
  scalar friction = speed / 20;
  // Each round halves the error in the logarithmic layer, and removes it in the viscous one.
  for (int round = 0; round < 12; ++round) {
    const scalar per_length = friction / viscosity;
    const scalar plus = speed_in_wall_units(height * per_length, roughness * per_length);
    friction = sqrt(friction * speed / (plus + FL_CONSTANT(1e-20)));
  }
  return friction;
}

/// From 0 for cells of 5 wall units, which resolve the sublayer, to 1 for those of 15.
FL_INLINE scalar modelled_fraction(scalar friction, scalar viscosity) {
  return larger(FL_CONSTANT(0), smaller(FL_CONSTANT(1), (friction / viscosity - 5) / 10));
}

/// Of Prandtl's mixing length, with van Driest's damping.
FL_INLINE scalar wall_eddy_viscosity(scalar friction, scalar height, scalar viscosity) {
  const scalar damping = 1 - exp(-friction * height / (17 * viscosity));
  return modelled_fraction(friction, viscosity) * karman() * friction * height * damping * damping;
}

/// `unit` has the length 1.
FL_INLINE void remove_part_along(const float* unit, scalar* vector) {
  const scalar part = vector[0] * unit[0] + vector[1] * unit[1] + vector[2] * unit[2];
  for (int axis = 0; axis < 3; ++axis) vector[axis] -= part * unit[axis];
}

/// Renews the `state` of a surfel from the `means` of the last period.
///
/// The wall slides with the fluid beside it, less the lag that gives the stress of the law. A staircase adds
/// a drag of its own, which may be many times that stress. So the force that the links really exchanged
/// corrects the lag, slowly enough that single eddies do not. Velocities are relative to the wall, but for
/// those that pass the staircase, which stays in place.
FL_FUNCTION void steer_slip(const Surfel* surfel, scalar viscosity, scalar* means, scalar* state) {
  scalar *const beside = means + MEAN_VELOCITY, *const matched = state + SURFEL_MATCHED,
                *const correction = state + SURFEL_CORRECTION;
  scalar wall[3] = {0};
  for (int n = 0; n < 9; ++n) wall[n / 3] += surfel->mobility[n] * means[MEAN_GIVEN + n % 3];
  remove_part_along(surfel->normal, wall);
  for (int axis = 0; axis < 3; ++axis) {
    beside[axis] -= wall[axis];
    means[MEAN_MATCHED + axis] -= wall[axis];
  }
  remove_part_along(surfel->normal, beside);
  remove_part_along(surfel->normal, means + MEAN_MATCHED);
  for (int axis = 0; axis < 3; ++axis) matched[axis] += (means[MEAN_MATCHED + axis] - matched[axis]) / 4;
  const scalar speed = sqrt(inner(matched, matched)) + FL_CONSTANT(1e-10);
  const scalar friction = state[SURFEL_FRICTION] =
      friction_velocity(speed, surfel->matching_height, surfel->roughness, viscosity);

  // The stress for a unit of lag, and the flow through the steps of the staircase.
  scalar impedance = 2 * (viscosity + wall_eddy_viscosity(friction, FL_CONSTANT(0.5), viscosity)), flux = 0;
  for (int axis = 0; axis < 3; ++axis) {
    impedance += FL_CONSTANT(0.3) * larger(fabs(matched[axis] + wall[axis]), fabs(wall[axis])) *
                 surfel->unevenness[axis];
    flux += (beside[axis] + wall[axis]) * surfel->risers[axis];
  }
  scalar stress[3], excess[3], slip[3];
  for (int axis = 0; axis < 3; ++axis) {
    stress[axis] = friction * friction * matched[axis] / speed;
    excess[axis] = means[MEAN_FORCE + axis] - means[MEAN_DENSITY] / 3 * surfel->risers[axis] -
                   flux * (beside[axis] + wall[axis]) - stress[axis];
  }
  remove_part_along(surfel->normal, excess);
  for (int axis = 0; axis < 3; ++axis) correction[axis] += FL_CONSTANT(0.03) * excess[axis] / impedance;
  const scalar fraction = modelled_fraction(friction, viscosity), most = fraction * speed / 4;
  const scalar cut =
      smaller(FL_CONSTANT(1), most / (sqrt(inner(correction, correction)) + FL_CONSTANT(1e-20)));
  for (int axis = 0; axis < 3; ++axis) {
    correction[axis] *= cut;
    slip[axis] = beside[axis] + correction[axis] - stress[axis] / impedance;
  }
  // It never runs against the fluid.
  const scalar against =
      smaller(FL_CONSTANT(0), inner(slip, beside)) / (inner(beside, beside) + FL_CONSTANT(1e-20));
  for (int axis = 0; axis < 3; ++axis)
    state[SURFEL_SLIP + axis] +=
        (fraction * (slip[axis] - against * beside[axis]) - state[SURFEL_SLIP + axis]) / 2;
}
