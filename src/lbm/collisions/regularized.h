// The regularized collision (Latt and Chopard 2006): of all that is beyond equilibrium, only the stress
// stays.

typedef struct {
  scalar bulk_rate;
} Regularized;

FL_INLINE void collide_regularized(const Regularized* regularized, Cell* cell) {
  const real* const stress = stress_of(cell);
  find_equilibrium_pairs(&cell->moments, &cell->pairs);
  add_stress(stress, FL_CONSTANT(1) - cell->shear_rate, 1 - regularized->bulk_rate, &cell->pairs);
}
