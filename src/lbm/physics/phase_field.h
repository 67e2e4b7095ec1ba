// Two fluids of any densities on one lattice, and the transport of their phase field.
//
// The populations sum to the pressure over the cell's density times c_s^2, and their first moment is the
// velocity. Where the density changes along a link, they are partly reflected, as sound is at a change of its
// impedance. That keeps volume, momentum and energy at any ratio.

/// Over that of the heavier phase.
FL_INLINE real density_at(const Mixture* mixture, real side) {
  return mixture->density + mixture->density_rise * side;
}

/// From -1 to 1 as Laplace's pressure rises. It is flat where the fluid is light, which the tension would
/// otherwise stir.
FL_INLINE real laplace_step(real phi) { return smooth_step(FL_CONSTANT(1 / 0.75) * phi); }

FL_INLINE void find_acceleration(const Mixture* mixture, const Model* model, real side, real inverse_density,
                                 real* acceleration) {
  const real second = FL_CONSTANT(0.5) + FL_CONSTANT(0.5) * side;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    acceleration[axis] = inverse_density *
                         (model->force[axis] + mixture->first_force[axis] + second * mixture->contrast[axis]);
}

/// The relaxation time of the shear less a half.
FL_INLINE real lag_at(const Mixture* mixture, real side) {
  return FL_CONSTANT(1) / ((mixture->fluidity + mixture->fluidity_rise * side) * density_at(mixture, side));
}

/// What keeps an interface quiet where the viscosity is low. `change` is that of phi in the last step, and
/// `solid` is 1 at a wall.
///
/// The stress has a part that alternates and hardly decays. Where the density rises that gains energy, unless
/// the lag is a quarter of the relative rise. A contact line gets about the friction that its wedge has below
/// the size of a cell.
FL_INLINE real least_lag_at(const Mixture* mixture, real phi, real change, real solid) {
  const real slope = FL_CONSTANT(1) - phi * phi;
  const real rise =
      FL_CONSTANT(1.5) * mixture->density_rise * change * slope / density_at(mixture, smooth_step(phi));
  return larger(larger(FL_CONSTANT(0.3) * rise, mixture->line_lag * solid * slope), mixture->least_lag);
}

/// The even part is regularized, and the odd one relaxes as in TRT.
FL_INLINE void collide_phase_field(const Mixture* mixture, const Model* model, real phi, real least_lag,
                                   real* f, real* velocity) {
  Pairs pairs, targets;
  Moments moments;
  real acceleration[3], stress[6];
  const real side = smooth_step(phi), inverse = FL_CONSTANT(1) / density_at(mixture, side);
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);
  find_acceleration(mixture, model, side, inverse, acceleration);
  add_impulse(&moments, acceleration, FL_CONSTANT(0.5));
  find_stress(&pairs, &moments, stress);
  const real lag = larger(lag_at(mixture, side), least_lag), kept = FL_CONSTANT(1) - rate_of(lag);
  const real odd_lag = mixture->magic > 0 ? smaller(mixture->magic / lag, mixture->most_odd_lag) : lag;
  Hermite target;
  find_forced_equilibrium(moments.density, moments.velocity, moments.velocity, acceleration,
                          FL_CONSTANT(0.5) + FL_CONSTANT(0.5) * kept, odd_lag, &target);
  const real mean = mean_normal_stress(stress);
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < DIMENSIONS)
      target.form[axis] += kept * (stress[axis] - mean) + (1 - mixture->bulk_rate) * mean;
    if (DIMENSIONS == 3 || axis == 2) target.form[3 + axis] += FL_CONSTANT(2) * kept * stress[3 + axis];
    velocity[axis] = moments.velocity[axis];
  }
  expand_hermite(&target, &targets);
  const real odd_rate = rate_of(odd_lag);
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) targets.odd[k] = pairs.odd[k] + odd_rate * (targets.odd[k] - pairs.odd[k]);
  join_with_sum(moments.density, &targets, f);
}

/// The fields of a cell at the last collision.
typedef struct {
  real phi, curvature, normal[3], velocity[3];
} LinkEnd;

/// tanh, to 2e-4 up to 1.
FL_INLINE real short_tanh(real x) {
  const real square = x * x;
  return x * (FL_CONSTANT(1) + square * (FL_CONSTANT(-0.3318) +
                                         square * (FL_CONSTANT(0.1206) - FL_CONSTANT(0.0273) * square)));
}

/// For the phi that a link carries, from the squares of its steepness and of its mean phi. It is a
/// least-squares fit that makes the differences of those the slope of a tanh, so a moving one keeps its
/// shape. Any loss of that shape falsifies the curvature, and so drives a drop along.
FL_INLINE real steepening(real steep, real mean) {
  const real second = FL_CONSTANT(0.4261) + mean * (FL_CONSTANT(0.3038) * mean - FL_CONSTANT(0.687));
  return FL_CONSTANT(1.0 / 3) + steep * (FL_CONSTANT(0.1492) - FL_CONSTANT(0.081) * mean + steep * second);
}

/// Corrects the population that has `arrived` from `other` in direction i, where `left` went the opposite
/// way. Returns the phi that it brings beyond the cell's own. The other end finds the opposite of both
/// fluxes. A blocked link has the same population twice, and 1 for `walled`.
FL_INLINE real cross_link(const Mixture* mixture, int i, scalar weight, real walled, const LinkEnd* own,
                          const LinkEnd* other, real left, real* arrived) {
  const real sign = sign_of(own->phi);
  const real idleness =
      larger(smaller(sign * own->phi, sign * other->phi), walled) - FL_CONSTANT(1 - PURE_WITHIN);
  // The sum of the two is the stress on the link, once the momentum that the flow carries is taken off.
  const real own_speed = along(i, own->velocity), other_speed = along(i, other->velocity);
  const real carried =
      FL_CONSTANT(4.5) * (own_speed * own_speed + other_speed * other_speed) -
      FL_CONSTANT(1.5) * (inner(own->velocity, own->velocity) + inner(other->velocity, other->velocity));
  const real own_side = smooth_step(own->phi), other_side = smooth_step(other->phi);
  const real reflected =
      mixture->density_rise * (other_side - own_side) * (*arrived + left - weight * carried);
  const real pulled = FL_CONSTANT(1.5) * weight * mixture->tension * (own->curvature + other->curvature) *
                      (laplace_step(own->phi) - laplace_step(other->phi));
  *arrived += choose_by_sign(
      idleness,
      (reflected + pulled) / (2 * mixture->density + mixture->density_rise * (own_side + other_side)),
      FL_CONSTANT(0));

  // Allen and Cahn's flux, in a form that vanishes on a tanh: that rises by `steep` (1 - phi phi').
  const real steep = short_tanh(mixture->sharpness / 2 * (along(i, own->normal) + along(i, other->normal)));
  const real rise = own->phi - other->phi, mean = FL_CONSTANT(0.5) * (own->phi + other->phi);
  const real diffused =
      6 * weight * mixture->mobility * (steep * (FL_CONSTANT(1) - own->phi * other->phi) - rise);
  const real steepened = steep * rise * mean * steepening(steep * steep, mean * mean);
  const real volume = *arrived - left;
  return choose_by_sign(idleness, volume * (steepened - FL_CONSTANT(0.5) * rise) + diffused,
                        volume * (sign - own->phi));
}
