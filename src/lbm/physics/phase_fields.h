// The order parameter phi and the potential of a cell, and their derivatives. `kind` names the model.

typedef struct {
  real gradient[3], laplacian;
} Slopes;

/// With a free energy, the slopes of the potential are weighted; see `weigh_by_phi`.
typedef struct {
  real phi, potential;
  Slopes phi_slopes, potential_slopes;
} PhaseCell;

/// -1 in the first phase and 1 in the second.
FL_INLINE real indicator_of(const Mixture* mixture, real phi) {
  return (phi - mixture->middle) * mixture->scale;
}

FL_INLINE real between(real least, real x, real most) { return larger(least, smaller(most, x)); }

/// From -1 to 1, without a slope at either end.
FL_INLINE real smooth_step(real indicator) {
  const real x = between(FL_CONSTANT(-1), indicator, FL_CONSTANT(1));
  return x * (FL_CONSTANT(1.5) - FL_CONSTANT(0.5) * x * x);
}

/// The indicator without what dissolves in a phase, which would change a high viscosity by much.
FL_INLINE real side_of(const Mixture* mixture, real phi) {
  return smooth_step(FL_CONSTANT(1 / 0.9) * indicator_of(mixture, phi));
}

/// 1 in the middle of an interface and 0 in the phases, like the slope of phi.
FL_INLINE real interface_weight(const Mixture* mixture, real phi) {
  const real indicator = indicator_of(mixture, phi);
  return larger(FL_CONSTANT(0), FL_CONSTANT(1) - indicator * indicator);
}

/// The momentum over the velocity. A free energy has the incompressible equilibrium.
FL_INLINE real inertia_of(int kind, const PhaseCell* cell) {
  return kind == FREE_ENERGY ? (real)FL_CONSTANT(1) : kind == SHAN_CHEN ? cell->potential : cell->phi;
}

/// The direction along one axis that is a part of direction i.
FL_INLINE int axial_part(int i, int axis) { return 2 * axis + (velocity_of(Q, i, axis) > 0 ? 1 : 2); }

/// `rises` goes from the cell to the one that each direction comes from, and is 0 where `walled` is 1. Behind
/// a flat wall it becomes that of the mirror image.
FL_INLINE void mirror_at_walls(const real* walled, real* rises) {
  FL_UNROLL
  for (int i = 2 * DIMENSIONS + 1; i < Q; ++i) {
    const int a = axial_part(i, velocity_of(Q, i, 0) != 0 ? 0 : 1),
              b = axial_part(i, velocity_of(Q, i, 2) != 0 ? 2 : 1);
    rises[i] += walled[i] * (walled[b] * rises[a] + walled[a] * rises[b]);
  }
}

FL_INLINE void add_at_walls(const real* walled, real rise, real* rises) {
  FL_UNROLL
  for (int i = 1; i < Q; ++i) rises[i] += walled[i] * rise;
}

/// The order parameter that the fluid carries. With a free energy it is steeper than phi, by what differences
/// on the lattice take from the slope of an interface. Otherwise a moving interface would drag on the
/// lattice.
FL_INLINE real carried_phi(int kind, const Mixture* mixture, real phi) {
  if (kind != FREE_ENERGY) return phi;
  const real square = phi * phi;
  return phi * (mixture->linear + square * (mixture->cubic + square * mixture->quintic));
}

/// Multiplies the rises of the chemical potential by twice the carried phi half way along each link, so
/// that both ends of a link get the same force. The order parameter of the cell itself would feed a momentum
/// that alternates from cell to cell and from step to step, and that no collision damps.
FL_INLINE void weigh_by_phi(const Mixture* mixture, real phi, const real* phi_rises, real* rises) {
  const real own = carried_phi(FREE_ENERGY, mixture, phi);
  FL_UNROLL
  for (int i = 1; i < Q; ++i) rises[i] *= own + carried_phi(FREE_ENERGY, mixture, phi + phi_rises[i]);
}

/// With the lattice's weights, so that the leading errors are isotropic.
FL_INLINE void find_slopes(const real* rises, Slopes* slopes) {
  Pairs pairs;
  Moments moments;
  split_pairs(rises, &pairs);
  pairs.rest = empty_sum();
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    pairs.even[k] *= momentum_weight_of(Q, 2 * k + 1);
    pairs.odd[k] *= momentum_weight_of(Q, 2 * k + 1) / -2;
  }
  find_moments(&pairs, &moments);
  slopes->laplacian = moments.density;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) slopes->gradient[axis] = moments.velocity[axis];
}

/// From the rises of both fields. `walled` and `wetting` count only where `has_walls`.
FL_INLINE void find_cell_slopes(int kind, const Mixture* mixture, int has_walls, const real* walled,
                                real wetting, real* phi_rises, real* potential_rises, PhaseCell* cell) {
  if (has_walls) {
    mirror_at_walls(walled, phi_rises);
    mirror_at_walls(walled, potential_rises);
  }
  if (kind == FREE_ENERGY) weigh_by_phi(mixture, cell->phi, phi_rises, potential_rises);
  if (has_walls) {
    // The interface meets the wall at the angle whose cosine is `wetting`. With a free energy this is the
    // derivative of a cubic surface energy, and otherwise a force of adhesion.
    const real rise = wetting * mixture->slope * interface_weight(mixture, cell->phi);
    add_at_walls(walled, rise, phi_rises);
    if (kind == LIQUID_VAPOUR)
      add_at_walls(walled, rise * (FL_CONSTANT(1) - cell->potential), potential_rises);
  }
  find_slopes(phi_rises, &cell->phi_slopes);
  find_slopes(potential_rises, &cell->potential_slopes);
}

/// The well's derivative is the second difference of a tanh, and tends to the usual cubic as the interface
/// widens. So a flat interface has the same energy wherever it lies between the cells, and slow drops do not
/// stick to them.
FL_INLINE real chemical_potential(const Mixture* mixture, real phi, real laplacian) {
  const real square = phi * phi;
  // Beyond 1.25 the denominator stays as it is, so that an overshoot cannot reach its pole.
  const real slope = 2 * mixture->step_square * phi * (square - FL_CONSTANT(1)) /
                     (FL_CONSTANT(1) - mixture->step_square * smaller(square, FL_CONSTANT(1.25)));
  return mixture->stiffness * (slope - laplacian);
}

FL_INLINE real depth_of_well(const Mixture* mixture, real phi) {
  const scalar ratio = mixture->step_square / (1 - mixture->step_square);
  const real inside = FL_CONSTANT(1) - smaller(phi * phi, FL_CONSTANT(1.25));
  return inside - log(FL_CONSTANT(1) + ratio * inside) / ratio;
}

/// The sum of the moving populations, each less its weight times about `level`. Where they are near
/// that, it keeps their last digits. The level is rounded so that its products are exact, whether or not they
/// are fused.
FL_INLINE real sum_beyond(real level, const real* f) {
  const real rounded = FL_CONSTANT(1.0 / 32) * nearest_integer(FL_CONSTANT(32) * level);
  real sums[2] = {empty_sum(), empty_sum()};
  FL_UNROLL
  for (int i = 1; i < Q; ++i) sums[i % 2] += f[i] - weight_of(Q, i) * rounded;
  return sums[0] + sums[1];
}

/// The moving populations of the lattice of phi are about their weights times this.
FL_INLINE real phi_level(int kind, real phi) { return kind == SHAN_CHEN ? phi : (real)FL_CONSTANT(0); }

/// Adds `change` to `total`, and returns what rounding has left out.
FL_INLINE real add_keeping_error(real* total, real change) {
  const real before = *total;
  *total = before + change;
  return change - (*total - before);
}

/// From the sum of the fluid lattice, for the models of Shan and Chen.
FL_INLINE void take_density(int kind, real sum, PhaseCell* cell) {
  if (kind == SHAN_CHEN) cell->potential = FL_CONSTANT(1) + sum;
  if (kind != LIQUID_VAPOUR) return;
  cell->phi = FL_CONSTANT(1) + sum;
  cell->potential = FL_CONSTANT(1) - exp(-cell->phi);
}

/// The pressure less a third of the fluid lattice's sum, and less that beside a flat interface. In an
/// interface it is the part along the normal, which does not change across a flat one.
FL_INLINE real excess_pressure(int kind, const Mixture* mixture, const PhaseCell* cell) {
  const real phi = cell->phi, potential = cell->potential;
  if (kind == FREE_ENERGY) {
    // In a flat interface the square of the slope cancels the well. Its factor makes that so on the lattice.
    const real bend = cell->phi_slopes.laplacian;
    const real* const gradient = cell->phi_slopes.gradient;
    const real steepness = (inner(gradient, gradient) - bend * bend / 4) / mixture->step_square;
    return phi * potential + mixture->stiffness * (depth_of_well(mixture, FL_CONSTANT(0)) * steepness -
                                                   depth_of_well(mixture, phi));
  }
  const real own = potential * (potential + cell->potential_slopes.laplacian / 2);
  const real product = kind == SHAN_CHEN ? (own - phi * (phi + cell->phi_slopes.laplacian / 2)) / 2 : own;
  return FL_CONSTANT(1.0 / 3) - mixture->pressure + mixture->interaction / 6 * product;
}
