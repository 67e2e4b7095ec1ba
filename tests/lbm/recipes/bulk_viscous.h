// BGK with a bulk viscosity of its own, which damps sound.

typedef struct {
  scalar bulk_time;
} BulkViscous;

FL_INLINE void collide_bulk_viscous(const BulkViscous* own, Cell* cell) {
  const real* const stress = stress_of(cell);
  relax(cell->shear_rate, cell->shear_rate, cell);
  add_stress(stress, FL_CONSTANT(0), cell->shear_rate - 1 / own->bulk_time, &cell->pairs);
}
