// Body forces, as the first three Hermite moments of what they add to the populations.

/// `form` is the second moment, as for `add_quadratic`.
typedef struct {
  real density, momentum[3], form[6];
} Hermite;

/// Adds the symmetric part of the outer product.
FL_INLINE void add_product(const real* a, const real* b, real* form) {
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    if (axis < DIMENSIONS) form[axis] += a[axis] * b[axis];
    if (DIMENSIONS == 3 || axis == 2) form[3 + axis] += a[next] * b[last] + a[last] * b[next];
  }
}

/// The equilibrium of a density and a momentum, plus multiples of the even and the odd part of the forcing
/// term of Guo, Zheng and Shi (2002), whose moments are F and u F + F u.
FL_INLINE void find_forced_equilibrium(real density, const real* momentum, const real* velocity,
                                       const real* force, real even_factor, real odd_factor, Hermite* sum) {
  real carried[3];
  sum->density = density;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    carried[axis] = momentum[axis] + FL_CONSTANT(2) * even_factor * force[axis];
    sum->momentum[axis] = momentum[axis] + odd_factor * force[axis];
    sum->form[axis] = sum->form[3 + axis] = empty_sum();
  }
  add_product(velocity, carried, sum->form);
}

FL_INLINE void add_momentum(const real* momentum, Pairs* pairs) {
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k)
    pairs->odd[k] += momentum_weight_of(Q, 2 * k + 1) * along(2 * k + 1, momentum);
}

FL_INLINE void add_hermite(const Hermite* added, Pairs* pairs) {
  const real trace = added->form[0] + added->form[1] + added->form[2];
  add_quadratic(FL_CONSTANT(1 / 4.5) * added->density - FL_CONSTANT(1.0 / 3) * trace, added->form, pairs);
  add_momentum(added->momentum, pairs);
}

/// Adds half of a step's force, once before the collision (`side` -1) and once after it (1). This makes any
/// collision a forced one. Guo's term is the change of the equilibrium to first order in the force; the exact
/// difference of Kupershtokh has the second order too.
FL_INLINE void add_half_force(const Model* model, const Moments* moments, const real* force, scalar side,
                              Pairs* pairs) {
  Moments carrier = *moments;
  if ((model->flags & HAS_EXACT_DIFFERENCE) != 0) add_impulse(&carrier, force, side / 4);
  const real none[3] = {empty_sum(), empty_sum(), empty_sum()};
  Hermite half_step;
  find_forced_equilibrium(empty_sum(), none, carrier.velocity, force, FL_CONSTANT(0.5), FL_CONSTANT(0.5),
                          &half_step);
  add_hermite(&half_step, pairs);
}
