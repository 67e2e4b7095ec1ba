// What a cell adds to the totals of a lattice; layout.h names the columns.

/// `earlier` is the velocity at the last comparison.
FL_INLINE void add_to_totals(const Moments* moments, const real* earlier, real* totals) {
  real change[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    totals[TOTAL_VELOCITY + axis] += moments->velocity[axis];
    change[axis] = moments->velocity[axis] - earlier[axis];
  }
  const real square = inner(moments->velocity, moments->velocity);
  totals[TOTAL_SPEED] += sqrt(square);
  totals[TOTAL_SQUARE] += square;
  totals[TOTAL_CHANGE] += inner(change, change);
  totals[TOTAL_DENSITY] += moments->density;
  totals[MOST_SQUARE] = larger(totals[MOST_SQUARE], square);
  totals[MOST_DENSITY] = larger(totals[MOST_DENSITY], fabs(moments->density));
}
