// One relaxation time for all moments (Bhatnagar, Gross and Krook 1954).

FL_INLINE void collide_bgk(const NoParameters* none, Cell* cell) {
  (void)none;
  relax(cell->shear_rate, cell->shear_rate, cell);
}
