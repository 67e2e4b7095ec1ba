// What collisions are made of.

/// For a collision or a boundary rule that has none. C has no empty struct.
typedef struct {
  scalar unused;
} NoParameters;

/// What a collision is given. It changes `pairs`, and must keep their density and momentum.
typedef struct {
  Pairs pairs;      ///< the populations, with half of the step's force
  Moments moments;  ///< theirs
  real shear_rate;  ///< 1 / relaxation time, with the eddy viscosity
  int has_pairs;    ///< 0 where a lattice keeps only the moments and the stress
  int has_stress;
  real stress[6];  ///< see `stress_of`
} Cell;

/// All but the shear rate.
FL_INLINE void prepare_cell(const Model* model, const real* force, const real* f, Cell* cell) {
  split_pairs(f, &cell->pairs);
  find_moments(&cell->pairs, &cell->moments);
  cell->has_pairs = 1;
  cell->has_stress = 0;
  FL_UNROLL
  for (int entry = 0; entry < 6; ++entry) cell->stress[entry] = FL_CONSTANT(0);
  if ((model->flags & IS_FORCED) == 0) return;
  add_impulse(&cell->moments, force, FL_CONSTANT(0.5));
  add_half_force(model, &cell->moments, force, -1, &cell->pairs);
}

/// That of `find_stress`, computed once. Ask for it before the populations change.
FL_INLINE const real* stress_of(Cell* cell) {
  if (!cell->has_stress) find_stress(&cell->pairs, &cell->moments, cell->stress);
  cell->has_stress = 1;
  return cell->stress;
}

/// Two relaxation times (TRT): the sum of each pair moves towards the target at one rate, and its difference
/// at another.
FL_INLINE void relax_towards(const Pairs* target, real even_rate, real odd_rate, Pairs* pairs) {
  pairs->rest -= even_rate * (pairs->rest - target->rest);
  FL_UNROLL
  for (int k = 0; k < PAIRS; ++k) {
    pairs->even[k] -= even_rate * (pairs->even[k] - target->even[k]);
    pairs->odd[k] -= odd_rate * (pairs->odd[k] - target->odd[k]);
  }
}

/// Towards the cell's equilibrium.
FL_INLINE void relax(real even_rate, real odd_rate, Cell* cell) {
  Pairs equilibrium;
  find_equilibrium_pairs(&cell->moments, &equilibrium);
  relax_towards(&equilibrium, even_rate, odd_rate, &cell->pairs);
}

FL_INLINE real mean_normal_stress(const real* stress) {
  return FL_CONSTANT(1) / (scalar)DIMENSIONS * (stress[0] + stress[1] + stress[2]);
}

/// Adds the multiples `shear` of the stress without its trace, and `bulk` of its trace.
FL_INLINE void add_stress(const real* stress, real shear, real bulk, Pairs* pairs) {
  const real mean = mean_normal_stress(stress);
  real added[6];
  FL_UNROLL
  for (int entry = 0; entry < 6; ++entry)
    added[entry] =
        entry < 3 ? shear * (stress[entry] - mean) + bulk * mean : FL_CONSTANT(2) * shear * stress[entry];
  add_quadratic(-(scalar)DIMENSIONS / 3 * bulk * mean, added, pairs);
}
