// Moments and equilibria of the Q populations of one cell, in lattice units.
//
// A population is stored as its excess over its weight, so that small flows keep all their digits. The
// equilibrium is the incompressible one of He and Luo (1997): the momentum is the velocity, and the excess
// density is three times the pressure.

enum { PAIRS = Q / 2, DIMENSIONS = Q == 9 ? 2 : 3 };

/// Populations as the sum and the difference of each pair.
typedef struct {
  real rest, even[PAIRS], odd[PAIRS];
} Pairs;

typedef struct {
  real density, velocity[3];
} Moments;

/// A sum that starts here costs no addition; one that starts at +0 does.
FL_INLINE real empty_sum(void) { return FL_CONSTANT(-0.0); }

FL_INLINE real add_signed(real sum, int sign, real term) {
  return sign == 0 ? sum : sign > 0 ? sum + term : sum - term;
}

FL_INLINE int pair_velocity(int k, int axis) { return velocity_of(Q, 2 * k + 1, axis); }

/// The product of `vector` with the velocity of direction i.
FL_INLINE real along(int i, const real* vector) {
  real sum = empty_sum();
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) sum = add_signed(sum, velocity_of(Q, i, axis), vector[axis]);
  return sum;
}

FL_INLINE real inner(const real* a, const real* b) {
  const real planar = a[0] * b[0] + a[1] * b[1];
  return DIMENSIONS == 2 ? planar : planar + a[2] * b[2];
}

FL_INLINE void split_pairs(const real* f, Pairs* pairs) {
  pairs->rest = f[0];
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    pairs->even[k] = f[2 * k + 1] + f[2 * k + 2];
    pairs->odd[k] = f[2 * k + 1] - f[2 * k + 2];
  }
}

FL_INLINE void join_pairs(const Pairs* pairs, real* f) {
  f[0] = pairs->rest;
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    const real mean = FL_CONSTANT(0.5) * pairs->even[k];
    f[2 * k + 1] = mean + FL_CONSTANT(0.5) * pairs->odd[k];
    f[2 * k + 2] = mean - FL_CONSTANT(0.5) * pairs->odd[k];
  }
}

FL_INLINE void find_moments(const Pairs* pairs, Moments* moments) {
  real sums[2] = {pairs->rest, empty_sum()};  // two short chains in place of one long one
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) sums[k % 2] += pairs->even[k];
  moments->density = sums[0] + sums[1];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    real sum = axis < DIMENSIONS ? empty_sum() : (real)FL_CONSTANT(0);
    FL_UNROLL
    for (int k = 0; k < PAIRS; ++k) sum = add_signed(sum, pair_velocity(k, axis), pairs->odd[k]);
    moments->velocity[axis] = sum;
  }
}

/// The part of the equilibrium of direction i that it shares with its opposite, divided by its weight.
FL_INLINE real even_shape(int i, const Moments* moments) {
  const real base = moments->density - FL_CONSTANT(1.5) * inner(moments->velocity, moments->velocity);
  if (i == 0) return base;
  const real speed = along(i, moments->velocity);
  return base + FL_CONSTANT(4.5) * speed * speed;
}

FL_INLINE real equilibrium_even(int k, const Moments* moments) {
  return 2 * weight_of(Q, 2 * k + 1) * even_shape(2 * k + 1, moments);
}

FL_INLINE void find_equilibrium_pairs(const Moments* moments, Pairs* pairs) {
  pairs->rest = weight_of(Q, 0) * even_shape(0, moments);
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    pairs->even[k] = equilibrium_even(k, moments);
    pairs->odd[k] = momentum_weight_of(Q, 2 * k + 1) * along(2 * k + 1, moments->velocity);
  }
}

FL_INLINE void find_equilibrium(const Moments* moments, real* f) {
  Pairs pairs;
  find_equilibrium_pairs(moments, &pairs);
  join_pairs(&pairs, f);
}

/// Makes the velocity that of the fluid, which includes `fraction` of a step's force: a half.
FL_INLINE void add_impulse(Moments* moments, const real* force, scalar fraction) {
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) moments->velocity[axis] += fraction * force[axis];
}

/// The axes of an entry of a symmetric tensor: xx, yy, zz, then yz, zx, xy.
FL_INLINE int axis_of_entry(int entry, int which) { return entry < 3 ? entry : (entry + 1 + which) % 3; }

/// An entry of the second moment, less that of the equilibrium.
FL_INLINE real beyond_equilibrium(int entry, real second, const Moments* moments) {
  const int a = axis_of_entry(entry, 0), b = axis_of_entry(entry, 1);
  if (a >= DIMENSIONS || b >= DIMENSIONS) return second;
  if (entry < 3) second -= FL_CONSTANT(1.0 / 3) * moments->density;
  return second - moments->velocity[a] * moments->velocity[b];
}

FL_INLINE void find_stress(const Pairs* pairs, const Moments* moments, real* stress) {
  FL_UNROLL
  for (int entry = 0; entry < 6; ++entry) {
    const int a = axis_of_entry(entry, 0), b = axis_of_entry(entry, 1);
    real sum = empty_sum();
    FL_UNROLL
    for (int k = 0; k < PAIRS; ++k) {
      const int sign = pair_velocity(k, a) * pair_velocity(k, b);
      sum = add_signed(sum, sign, pairs->even[k]);
    }
    stress[entry] = beyond_equilibrium(entry, sum, moments);
  }
}

/// Adds 4.5 w (base + c.T c) to each population. `form` is T in the order of the stress, with its mixed
/// entries doubled. A base of minus a third of the trace adds T to the second moment, and nothing to the
/// mass.
FL_INLINE void add_quadratic(real base, const real* form, Pairs* pairs) {
  pairs->rest += FL_CONSTANT(4.5) * weight_of(Q, 0) * base;
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    real sum = base;
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      sum = add_signed(sum, pair_velocity(k, axis) & 1, form[axis]);
      sum = add_signed(sum, pair_velocity(k, (axis + 1) % 3) * pair_velocity(k, (axis + 2) % 3),
                       form[3 + axis]);
    }
    pairs->even[k] += 9 * weight_of(Q, 2 * k + 1) * sum;
  }
}
