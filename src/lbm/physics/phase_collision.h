// The forces on a cell of two phases, and its collision.

/// The model has the force on the first phase. Minus phi times the gradient of the chemical potential
/// vanishes in equilibrium, so a free energy leaves no spurious currents.
FL_INLINE void find_force(int kind, const Mixture* mixture, const Model* model, const PhaseCell* cell,
                          real* force) {
  const real second = FL_CONSTANT(0.5) + FL_CONSTANT(0.5) * side_of(mixture, cell->phi);
  const scalar strength = mixture->interaction / (kind == SHAN_CHEN ? 6 : 3);
  const real pull = kind == FREE_ENERGY ? (real)FL_CONSTANT(0.5) : strength * cell->potential;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    force[axis] =
        model->force[axis] + second * mixture->contrast[axis] - pull * cell->potential_slopes.gradient[axis];
    if (kind == SHAN_CHEN) force[axis] += strength * cell->phi * cell->phi_slopes.gradient[axis];
  }
}

/// Turns the momentum of the populations into the velocity of the fluid.
FL_INLINE void find_velocity(int kind, const PhaseCell* cell, const real* force, Moments* moments) {
  add_impulse(moments, force, FL_CONSTANT(0.5));
  if (kind == FREE_ENERGY || kind == PHASE_FIELD) return;
  const real inverse = FL_CONSTANT(1) / inertia_of(kind, cell);
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) moments->velocity[axis] *= inverse;
}

FL_INLINE void expand_hermite(const Hermite* hermite, Pairs* pairs) {
  pairs->rest = empty_sum();
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) pairs->even[k] = pairs->odd[k] = empty_sum();
  add_hermite(hermite, pairs);
}

/// As `join_pairs`, but the population at rest makes the sum `total`.
FL_INLINE void join_with_sum(real total, Pairs* pairs, real* f) {
  Moments moving;
  pairs->rest = empty_sum();
  find_moments(pairs, &moving);
  pairs->rest = total - moving.density;
  join_pairs(pairs, f);
}

/// The inverse of the shear's relaxation time less a half. It is linear across the interface, which keeps the
/// shear stress along one right.
FL_INLINE real fluidity_of(int kind, const Mixture* mixture, const PhaseCell* cell) {
  const real fluidity = mixture->fluidity + mixture->fluidity_rise * side_of(mixture, cell->phi);
  // Two components are thinner in the interface, which must not make it slippery.
  return kind == SHAN_CHEN ? fluidity * cell->potential * (1 / mixture->densities[0]) : fluidity;
}

/// `lag` is the relaxation time less a half.
FL_INLINE real rate_of(real lag) { return FL_CONSTANT(1) / (FL_CONSTANT(0.5) + lag); }

/// Relaxes the trace of the stress no faster than at the bulk rate. The order parameter follows the fluid
/// half a step late, which would make sound grow where the viscosity is low.
FL_INLINE void damp_sound(const Mixture* mixture, real even_lag, real inertia, const Pairs* pairs,
                          const Moments* moments, const real* force, Hermite* target) {
  real sums[2] = {empty_sum(), empty_sum()};  // of the pairs along an axis, and of the others
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) sums[k < DIMENSIONS ? 0 : 1] += pairs->even[k];
  const real trace = sums[0] + 2 * sums[1] - (scalar)DIMENSIONS / 3 * moments->density -
                     inertia * inner(moments->velocity, moments->velocity) + inner(moments->velocity, force);
  const real excess_rate = FL_CONSTANT(1) - mixture->bulk_rate * (FL_CONSTANT(0.5) + even_lag);  // relative
  const real kept = 1 / (scalar)DIMENSIONS * larger(excess_rate, FL_CONSTANT(0)) * trace;
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) target->form[axis] += kept;
}

/// Relaxes the fluid's populations `f` by TRT. Guo's forcing, (1 - rate / 2) S, is a shift of the target by
/// the lag times S. Also gives the target of the lattice of phi, which relaxes fully in each step, so
/// that its past does not matter.
FL_INLINE void collide_fluid(int kind, const Mixture* mixture, const Model* model, const PhaseCell* cell,
                             real* f, Hermite* of_phi) {
  Pairs pairs, targets;
  Moments moments;
  real force[3];
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);
  find_force(kind, mixture, model, cell, force);
  find_velocity(kind, cell, force, &moments);
  // One division gives both the lag, 1 / fluidity, and its rate.
  const real fluidity = fluidity_of(kind, mixture, cell),
             ratio = FL_CONSTANT(1) + FL_CONSTANT(0.5) * fluidity,
             quotient = FL_CONSTANT(1) / (fluidity * ratio);
  const real even_lag = quotient * ratio, even_rate = quotient * fluidity * fluidity;
  const real odd_lag =
      mixture->magic > 0 ? smaller(mixture->magic * fluidity, mixture->most_odd_lag) : even_lag;

  // The components accelerate by `common` plus and minus `apart`.
  const real inertia = inertia_of(kind, cell), inverse = FL_CONSTANT(1) / inertia;
  const real carried = carried_phi(kind, mixture, cell->phi);
  real common[3], apart[3], phi_force[3], momentum[3], phi_flux[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    apart[axis] = mixture->interaction / 6 * cell->phi_slopes.gradient[axis];
    common[axis] = inverse * (kind == SHAN_CHEN ? force[axis] - cell->phi * apart[axis] : force[axis]);
    phi_force[axis] = kind == SHAN_CHEN ? cell->phi * common[axis] + inertia * apart[axis] : empty_sum();
    momentum[axis] = inertia * moments.velocity[axis];
    phi_flux[axis] = carried * moments.velocity[axis];
  }
  Hermite target;
  find_forced_equilibrium(moments.density, momentum, moments.velocity, force, even_lag, odd_lag, &target);
  // The equation of Cahn and Hilliard has the mobility as the lag of a half times c_s^2 times this density.
  find_forced_equilibrium(kind == FREE_ENERGY ? 6 * mixture->mobility * cell->potential : cell->phi, phi_flux,
                          moments.velocity, phi_force, FL_CONSTANT(0.5), FL_CONSTANT(0.5), of_phi);
  if (mixture->bulk_rate < 2) damp_sound(mixture, even_lag, inertia, &pairs, &moments, force, &target);
  if (kind != FREE_ENERGY && mixture->square_factor + mixture->is_shift > 0) {
    const real factor = mixture->square_factor + mixture->is_shift * even_lag * even_lag;
    real parts[4][3];
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      parts[0][axis] = factor * force[axis];
      parts[1][axis] = factor * phi_force[axis];
      parts[2][axis] = FL_CONSTANT(0.25) * phi_force[axis];
      parts[3][axis] = FL_CONSTANT(0.25) * force[axis];
    }
    add_product(parts[0], common, target.form);
    if (kind == SHAN_CHEN) {
      add_product(parts[1], apart, target.form);
      add_product(parts[2], common, of_phi->form);
      add_product(parts[3], apart, of_phi->form);
    }
  }
  expand_hermite(&target, &targets);
  relax_towards(&targets, even_rate, mixture->magic > 0 ? rate_of(odd_lag) : even_rate, &pairs);
  join_with_sum(moments.density, &pairs, f);
}

/// The population at rest takes what the others do not, so that its sum with `sum_beyond` after streaming is
/// the change of phi. `error` is what rounding left out of the last one.
FL_INLINE void emit_phi(int kind, const Hermite* target, real phi, real error, real* g) {
  Pairs pairs;
  expand_hermite(target, &pairs);
  join_with_sum(error, &pairs, g);
  if (kind == SHAN_CHEN) g[0] = error - sum_beyond(phi_level(kind, phi), g);
}

/// The collision of a liquid and its vapour, whose populations are large enough for rounding to change their
/// mass. So the one at rest makes up for the others, and `error` keeps what it cannot for the next step.
FL_INLINE void collide_vapour(const Mixture* mixture, const Model* model, const PhaseCell* cell, real* f,
                              real* error) {
  const real level = cell->phi - FL_CONSTANT(1), before = sum_beyond(level, f);
  real rest = f[0];
  Hermite unused;
  collide_fluid(LIQUID_VAPOUR, mixture, model, cell, f, &unused);
  *error = add_keeping_error(&rest, before - sum_beyond(level, f) + *error);
  f[0] = rest;
}
