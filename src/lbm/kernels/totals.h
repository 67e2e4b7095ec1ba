// The first stage of the totals of a lattice: one record for each work item.

/// `earlier` is null, or velocities as [row][DIMENSIONS][pitch] that are compared with and then replaced.
FL_KERNEL void find_totals(LATTICE_PARAMETERS, int rows, int is_shifted, FL_GLOBAL const stored* populations,
                           FL_GLOBAL scalar* earlier, FL_GLOBAL scalar* records) {
  DECLARE_LATTICE(lattice);
  real totals[TOTAL_COLUMNS];
  FL_UNROLL
  for (int column = 0; column < TOTAL_COLUMNS; ++column) totals[column] = 0;
  const int64 items = (int64)FL_GROUP_COUNT(0) * FL_GROUP_SIZE(0);
  for (int64 cell = FL_GLOBAL_ID(0); cell < rows * pitch; cell += items) {
    Place place;
    Pairs pairs;
    Moments moments;
    find_place(&lattice, (int)cell, &place);
    observe(&lattice, &place, is_shifted, populations, &pairs, &moments);
    real before[3] = {0, 0, 0};
    FL_UNROLL
    for (int axis = 0; axis < DIMENSIONS; ++axis) {
      if (!earlier) continue;
      before[axis] = earlier[index_in_row(&lattice, place.row, DIMENSIONS, axis, place.x)];
      earlier[index_in_row(&lattice, place.row, DIMENSIONS, axis, place.x)] = moments.velocity[axis];
    }
    add_to_totals(&moments, before, totals);
  }
  FL_UNROLL
  for (int column = 0; column < TOTAL_COLUMNS; ++column)
    records[FL_GLOBAL_ID(0) * TOTAL_COLUMNS + column] = totals[column];
}
