// Multiple relaxation times, on the Hermite moments. The default rates lie a little above 1, so they damp
// sound and the moments that the flow does not need, which at a low viscosity BGK would leave ringing.

typedef struct {
  scalar bulk_rate, odd_rate, ghost_rate;
} Mrt;

/// Relaxes all even moments at the ghost rate, and then corrects the two parts of the stress.
FL_INLINE void collide_mrt(const Mrt* mrt, Cell* cell) {
  const real* const stress = stress_of(cell);
  relax(mrt->ghost_rate, mrt->odd_rate, cell);
  add_stress(stress, mrt->ghost_rate - cell->shear_rate, mrt->ghost_rate - mrt->bulk_rate, &cell->pairs);
}
