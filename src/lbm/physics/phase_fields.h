// The order and the potential of a cell, and their derivatives. `kind` names the model.

typedef struct {
  real gradient[3], laplacian;
} Slopes;

/// With a free energy, the slopes of the potential are weighted; see `weigh_by_order`.
typedef struct {
  real order, potential;
  Slopes order_slopes, potential_slopes;
} PhaseCell;

/// -1 in the first phase and 1 in the second.
FL_INLINE real indicator_of(const Mixture* mixture, real order) {
  return (order - mixture->middle) * mixture->scale;
}

/// The indicator without what dissolves in a phase, which would change a high viscosity by much.
FL_INLINE real side_of(const Mixture* mixture, real order) {
  const real x =
      larger(FL_CONSTANT(-1), smaller(FL_CONSTANT(1), FL_CONSTANT(1 / 0.9) * indicator_of(mixture, order)));
  return x * (FL_CONSTANT(1.5) - FL_CONSTANT(0.5) * x * x);
}

/// 1 in the middle of an interface and 0 in the phases, like the slope of the order.
FL_INLINE real interface_weight(const Mixture* mixture, real order) {
  const real indicator = indicator_of(mixture, order);
  return larger(FL_CONSTANT(0), FL_CONSTANT(1) - indicator * indicator);
}

/// The momentum over the velocity. A free energy has the incompressible equilibrium.
FL_INLINE real inertia_of(int kind, const PhaseCell* cell) {
  return kind == FREE_ENERGY ? (real)FL_CONSTANT(1) : kind == SHAN_CHEN ? cell->potential : cell->order;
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

/// The order that the fluid carries. With a free energy it is steeper than the order, by what differences on
/// the lattice take from the slope of an interface. Otherwise a moving interface would drag on the lattice.
FL_INLINE real carried_order(int kind, const Mixture* mixture, real order) {
  if (kind != FREE_ENERGY) return order;
  const real square = order * order;
  return order *
         (mixture->steepening[0] + square * (mixture->steepening[1] + square * mixture->steepening[2]));
}

/// Multiplies the rises of the chemical potential by twice the carried order half way along each link, so
/// that both ends of a link get the same force. The order of the cell itself would feed a momentum that
/// alternates from cell to cell and from step to step, and that no collision damps.
FL_INLINE void weigh_by_order(const Mixture* mixture, real order, const real* order_rises, real* rises) {
  const real own = carried_order(FREE_ENERGY, mixture, order);
  FL_UNROLL
  for (int i = 1; i < Q; ++i) rises[i] *= own + carried_order(FREE_ENERGY, mixture, order + order_rises[i]);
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
                                real wetting, real* order_rises, real* potential_rises, PhaseCell* cell) {
  if (has_walls) {
    mirror_at_walls(walled, order_rises);
    mirror_at_walls(walled, potential_rises);
  }
  if (kind == FREE_ENERGY) weigh_by_order(mixture, cell->order, order_rises, potential_rises);
  if (has_walls) {
    // The interface meets the wall at the angle whose cosine is `wetting`. With a free energy this is the
    // derivative of a cubic surface energy, and otherwise a force of adhesion.
    const real rise = wetting * mixture->slope * interface_weight(mixture, cell->order);
    add_at_walls(walled, rise, order_rises);
    if (kind == LIQUID_VAPOUR)
      add_at_walls(walled, rise * (FL_CONSTANT(1) - cell->potential), potential_rises);
  }
  find_slopes(order_rises, &cell->order_slopes);
  find_slopes(potential_rises, &cell->potential_slopes);
}

/// The well's derivative is the second difference of a tanh, and tends to the usual cubic as the interface
/// widens. So a flat interface has the same energy wherever it lies between the cells, and slow drops do not
/// stick to them.
FL_INLINE real chemical_potential(const Mixture* mixture, real order, real laplacian) {
  const real square = order * order;
  const real slope = 2 * mixture->step_square * order * (square - FL_CONSTANT(1)) /
                     (FL_CONSTANT(1) - mixture->step_square * smaller(square, FL_CONSTANT(1.25)));
  return mixture->stiffness * (slope - laplacian);
}

FL_INLINE real depth_of_well(const Mixture* mixture, real order) {
  const scalar ratio = mixture->step_square / (1 - mixture->step_square);
  const real inside = FL_CONSTANT(1) - smaller(order * order, FL_CONSTANT(1.25));
  return inside - log(FL_CONSTANT(1) + ratio * inside) / ratio;
}

/// The sum of the moving populations, each less its weight's share of about `level`. Where they are near
/// that, it keeps their last digits. The level is rounded so that its products are exact, whether or not they
/// are fused.
FL_INLINE real sum_beyond(real level, const real* f) {
  const real rounded = FL_CONSTANT(1.0 / 32) * nearest_integer(FL_CONSTANT(32) * level);
  real sums[2] = {empty_sum(), empty_sum()};
  FL_UNROLL
  for (int i = 1; i < Q; ++i) sums[i % 2] += f[i] - weight_of(Q, i) * rounded;
  return sums[0] + sums[1];
}

/// About what the moving populations of the order lattice are weighted shares of.
FL_INLINE real order_level(int kind, real order) { return kind == SHAN_CHEN ? order : (real)FL_CONSTANT(0); }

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
  cell->order = FL_CONSTANT(1) + sum;
  cell->potential = FL_CONSTANT(1) - exp(-cell->order);
}

/// The pressure less a third of the fluid lattice's sum, and less that beside a flat interface. In an
/// interface it is the part along the normal, which does not change across a flat one.
FL_INLINE real excess_pressure(int kind, const Mixture* mixture, const PhaseCell* cell) {
  const real order = cell->order, potential = cell->potential;
  if (kind == FREE_ENERGY) {
    // In a flat interface the square of the slope cancels the well. Its factor makes that so on the lattice.
    const real bend = cell->order_slopes.laplacian;
    const real* const gradient = cell->order_slopes.gradient;
    const real steepness = (inner(gradient, gradient) - bend * bend / 4) / mixture->step_square;
    return order * potential + mixture->stiffness * (depth_of_well(mixture, FL_CONSTANT(0)) * steepness -
                                                     depth_of_well(mixture, order));
  }
  const real own = potential * (potential + cell->potential_slopes.laplacian / 2);
  const real product =
      kind == SHAN_CHEN ? (own - order * (order + cell->order_slopes.laplacian / 2)) / 2 : own;
  return FL_CONSTANT(1.0 / 3) - mixture->pressure + mixture->interaction / 6 * product;
}
