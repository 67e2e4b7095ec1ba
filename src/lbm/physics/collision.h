// The collision of one cell.

/// Adds half of a step's force, once before the collision (`side` -1) and once after it (1). This makes any
/// collision a forced one. Guo's term is the change of the equilibrium to first order in the force; the exact
/// difference of Kupershtokh has the second order too.
FL_INLINE void add_half_force(const Model* model, const Moments* moments, const real* force, scalar side,
                              Pairs* pairs) {
  const scalar second_order = (model->flags & HAS_EXACT_DIFFERENCE) != 0 ? side / 4 : FL_CONSTANT(0);
  real carrier[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) carrier[axis] = moments->velocity[axis] + second_order * force[axis];
  const real base = FL_CONSTANT(-1.5) * inner(carrier, force);
  pairs->rest += weight_of(Q, 0) * base;
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    const int i = 2 * k + 1;
    pairs->even[k] += 2 * weight_of(Q, i) * (base + FL_CONSTANT(4.5) * along(i, force) * along(i, carrier));
    pairs->odd[k] += momentum_weight_of(Q, i) / 2 * along(i, force);
  }
}

/// The shear rate with Smagorinsky's eddy viscosity, which depends on that rate itself (Hou et al. 1996).
FL_INLINE real eddy_shear_rate(const Model* model, const real* stress) {
  const real size =
      sqrt(stress[0] * stress[0] + stress[1] * stress[1] + stress[2] * stress[2] +
           FL_CONSTANT(2) * (stress[3] * stress[3] + stress[4] * stress[4] + stress[5] * stress[5]));
  const scalar time = 1 / model->shear_rate;
  const scalar factor = FL_CONSTANT(18 * 1.4142135623730951) * model->smagorinsky * model->smagorinsky;
  return FL_CONSTANT(2) / (time + sqrt(time * time + factor * size));
}

/// Adds the multiples `shear` of the stress without its trace, and `bulk` of its trace.
FL_INLINE void add_stress(const real* stress, real shear, real bulk, Pairs* pairs) {
  const real mean = FL_CONSTANT(1) / (scalar)DIMENSIONS * (stress[0] + stress[1] + stress[2]);
  real added[6];
  FL_UNROLL
  for (int entry = 0; entry < 6; ++entry)
    added[entry] =
        entry < 3 ? shear * (stress[entry] - mean) + bulk * mean : FL_CONSTANT(2) * shear * stress[entry];
  add_quadratic(-(scalar)DIMENSIONS / 3 * bulk * mean, added, pairs);
}

/// From populations to the state that is relaxed.
FL_INLINE void prepare_collision(const Model* model, const real* force, const real* f, Pairs* pairs,
                                 Moments* moments) {
  split_pairs(f, pairs);
  find_moments(pairs, moments);
  if ((model->flags & IS_FORCED) == 0) return;
  add_impulse(moments, force, FL_CONSTANT(0.5));
  add_half_force(model, moments, force, -1, pairs);
}

/// Every collision relaxes the even and the odd moments at one rate each. MRT then gives the stress its own
/// two rates; its moments are the Hermite polynomials, and the regularized collision is the MRT whose other
/// rates are 1.
FL_INLINE void collide(const Model* model, const real* force, real* f) {
  Pairs pairs;
  Moments moments;
  prepare_collision(model, force, f, &pairs, &moments);

  real shear_rate = model->shear_rate, stress[6];
  FL_UNROLL
  for (int entry = 0; entry < 6; ++entry) stress[entry] = FL_CONSTANT(0);
  if ((model->flags & (HAS_STRESS_RATES | HAS_EDDY_VISCOSITY)) != 0) find_stress(&pairs, &moments, stress);
  if ((model->flags & HAS_EDDY_VISCOSITY) != 0) shear_rate = eddy_shear_rate(model, stress);
  if ((model->flags & IS_ENTROPIC) != 0) shear_rate *= FL_CONSTANT(0.5) * entropic_alpha(&pairs, &moments);
  const real even_rate = (model->flags & HAS_STRESS_RATES) != 0 ? (real)model->ghost_rate : shear_rate;
  const real odd_rate = (model->flags & HAS_ONE_RATE) != 0 ? shear_rate : (real)model->odd_rate;

  pairs.rest -= even_rate * (pairs.rest - equilibrium_rest(&moments));
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    pairs.even[k] -= even_rate * (pairs.even[k] - equilibrium_even(k, &moments));
    pairs.odd[k] -= odd_rate * (pairs.odd[k] - equilibrium_odd(k, &moments));
  }
  if ((model->flags & HAS_STRESS_RATES) != 0)
    add_stress(stress, even_rate - shear_rate, even_rate - model->bulk_rate, &pairs);
  if ((model->flags & IS_FORCED) != 0) add_half_force(model, &moments, force, 1, &pairs);
  join_pairs(&pairs, f);
}
