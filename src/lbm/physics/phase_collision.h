// The forces on a cell of two phases, and its collision.

/// `body` is the force on the first phase. Minus the order times the gradient of the chemical potential
/// vanishes in equilibrium, so a free energy leaves no spurious currents.
FL_INLINE void find_force(int kind, const Mixture* mixture, const scalar* body, const PhaseCell* cell,
                          real* force) {
  const real share = FL_CONSTANT(0.5) + FL_CONSTANT(0.5) * side_of(mixture, cell->order);
  const scalar strength = mixture->interaction / (kind == SHAN_CHEN ? 6 : 3);
  const real pull = kind == FREE_ENERGY ? (real)FL_CONSTANT(0.5) : strength * cell->potential;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    force[axis] = body[axis] + share * mixture->contrast[axis] - pull * cell->potential_slopes.gradient[axis];
    if (kind == SHAN_CHEN) force[axis] += strength * cell->order * cell->order_slopes.gradient[axis];
  }
}

/// Turns the momentum of the populations into the velocity of the fluid.
FL_INLINE void find_velocity(int kind, const PhaseCell* cell, const real* force, Moments* moments) {
  add_impulse(moments, force, FL_CONSTANT(0.5));
  if (kind == FREE_ENERGY) return;
  const real inverse = FL_CONSTANT(1) / inertia_of(kind, cell);
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) moments->velocity[axis] *= inverse;
}

/// What a lattice relaxes towards, times its rates and with its forcing. `form` is as for `add_quadratic`.
typedef struct {
  real density, momentum[3], form[6];
} Source;

/// Adds the symmetric part of the outer product.
FL_INLINE void add_product(const real* a, const real* b, real* form) {
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    if (axis < DIMENSIONS) form[axis] += a[axis] * b[axis];
    if (DIMENSIONS == 3 || axis == 2) form[3 + axis] += a[next] * b[last] + a[last] * b[next];
  }
}

/// With the forcing of Guo, Zheng and Shi (2002), for a lattice whose momentum is `inertia` times the
/// velocity.
FL_INLINE void find_source(real even_rate, real odd_rate, real inertia, const real* velocity,
                           const real* force, Source* source) {
  real carried[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const real momentum = inertia * velocity[axis];
    carried[axis] = even_rate * momentum + (FL_CONSTANT(2) - even_rate) * force[axis];
    source->momentum[axis] =
        odd_rate * momentum + (FL_CONSTANT(1) - FL_CONSTANT(0.5) * odd_rate) * force[axis];
    source->form[axis] = source->form[3 + axis] = empty_sum();
  }
  add_product(velocity, carried, source->form);
}

/// Adds the source to the moving populations. The one at rest makes their sum `total`.
FL_INLINE void emit(const Source* source, real total, Pairs* pairs, real* f) {
  const real trace = source->form[0] + source->form[1] + source->form[2];
  add_quadratic(FL_CONSTANT(1 / 4.5) * source->density - FL_CONSTANT(1.0 / 3) * trace, source->form, pairs);
  Moments moving;
  pairs->rest = empty_sum();
  find_moments(pairs, &moving);
  pairs->rest = total - moving.density;
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k)
    pairs->odd[k] += momentum_weight_of(Q, 2 * k + 1) * along(2 * k + 1, source->momentum);
  join_pairs(pairs, f);
}

/// The inverse of the shear's relaxation time less a half. It is linear across the interface, which keeps the
/// shear stress along one right.
FL_INLINE real fluidity_of(int kind, const Mixture* mixture, const PhaseCell* cell) {
  const real fluidity = mixture->fluidity + mixture->fluidity_rise * side_of(mixture, cell->order);
  // Two components are thinner in the interface, which must not make it slippery.
  return kind == SHAN_CHEN ? fluidity * cell->potential * (1 / mixture->densities[0]) : fluidity;
}

FL_INLINE real shear_rate_of(real fluidity) {
  return fluidity / (FL_CONSTANT(1) + FL_CONSTANT(0.5) * fluidity);
}

/// Relaxes the trace of the stress no faster than at the bulk rate. The order follows the fluid half a step
/// late, which would make sound grow where the viscosity is low.
FL_INLINE void damp_sound(const Mixture* mixture, real even_rate, real inertia, const Pairs* pairs,
                          const Moments* moments, const real* force, Source* source) {
  real sums[2] = {empty_sum(), empty_sum()};  // of the pairs along an axis, and of the others
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) sums[k < DIMENSIONS ? 0 : 1] += pairs->even[k];
  const real trace = sums[0] + 2 * sums[1] - (scalar)DIMENSIONS / 3 * moments->density -
                     inertia * inner(moments->velocity, moments->velocity) + inner(moments->velocity, force);
  const real kept = 1 / (scalar)DIMENSIONS * larger(even_rate - mixture->bulk_rate, FL_CONSTANT(0)) * trace;
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) source->form[axis] += kept;
}

/// Collides the fluid's populations `f`, and gives the source of the order lattice. That one relaxes fully in
/// each step, so its past does not matter.
FL_INLINE void collide_fluid(int kind, const Mixture* mixture, const scalar* body, const PhaseCell* cell,
                             real* f, Source* of_order) {
  Pairs pairs;
  Moments moments;
  real force[3];
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);
  find_force(kind, mixture, body, cell, force);
  find_velocity(kind, cell, force, &moments);
  const real fluidity = fluidity_of(kind, mixture, cell), even_rate = shear_rate_of(fluidity);
  real odd_rate = even_rate;
  if (mixture->magic > 0)
    odd_rate =
        FL_CONSTANT(1) / (FL_CONSTANT(0.5) + smaller(mixture->magic * fluidity, mixture->most_odd_time));

  // The components accelerate by `common` plus and minus `apart`.
  const real inertia = inertia_of(kind, cell), inverse = FL_CONSTANT(1) / inertia;
  real common[3], apart[3], order_force[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    apart[axis] = mixture->interaction / 6 * cell->order_slopes.gradient[axis];
    common[axis] = inverse * (kind == SHAN_CHEN ? force[axis] - cell->order * apart[axis] : force[axis]);
    order_force[axis] = kind == SHAN_CHEN ? cell->order * common[axis] + inertia * apart[axis] : empty_sum();
  }
  Source source;
  find_source(even_rate, odd_rate, inertia, moments.velocity, force, &source);
  find_source(FL_CONSTANT(1), FL_CONSTANT(1), carried_order(kind, mixture, cell->order), moments.velocity,
              order_force, of_order);
  source.density = even_rate * moments.density;
  if (mixture->bulk_rate < 2) damp_sound(mixture, even_rate, inertia, &pairs, &moments, force, &source);
  of_order->density = kind == FREE_ENERGY ? 6 * mixture->mobility * cell->potential : cell->order;
  if (kind != FREE_ENERGY && mixture->square_share + mixture->is_shift > 0) {
    const real share = even_rate * (mixture->square_share + mixture->is_shift / (fluidity * fluidity));
    real parts[4][3];
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      parts[0][axis] = share * force[axis];
      parts[1][axis] = share * order_force[axis];
      parts[2][axis] = FL_CONSTANT(0.25) * order_force[axis];
      parts[3][axis] = FL_CONSTANT(0.25) * force[axis];
    }
    add_product(parts[0], common, source.form);
    if (kind == SHAN_CHEN) {
      add_product(parts[1], apart, source.form);
      add_product(parts[2], common, of_order->form);
      add_product(parts[3], apart, of_order->form);
    }
  }
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    pairs.even[k] *= FL_CONSTANT(1) - even_rate;
    pairs.odd[k] *= FL_CONSTANT(1) - odd_rate;
  }
  emit(&source, moments.density, &pairs, f);
}

/// The population at rest takes what the others do not, so that its sum with `sum_beyond` after streaming is
/// the order's change. `error` is what rounding left out of the last one.
FL_INLINE void emit_order(int kind, const Source* source, real order, real error, real* g) {
  Pairs pairs;
  pairs.rest = empty_sum();
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) pairs.even[k] = pairs.odd[k] = empty_sum();
  emit(source, error, &pairs, g);
  if (kind == SHAN_CHEN) g[0] = error - sum_beyond(order_level(kind, order), g);
}

/// The collision of a liquid and its vapour, whose populations are large enough for rounding to change their
/// mass. So the one at rest makes up for the others, and `error` keeps what it cannot for the next step.
FL_INLINE void collide_vapour(const Mixture* mixture, const scalar* body, const PhaseCell* cell, real* f,
                              real* error) {
  const real level = cell->order - FL_CONSTANT(1), before = sum_beyond(level, f);
  real rest = f[0];
  Source unused;
  collide_fluid(LIQUID_VAPOUR, mixture, body, cell, f, &unused);
  *error = add_keeping_error(&rest, before - sum_beyond(level, f) + *error);
  f[0] = rest;
}
