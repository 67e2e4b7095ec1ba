// The first stage of the totals of a lattice: one record for each work item.

/// `earlier` is null, or velocities as [row][DIMENSIONS][pitch] that are compared with and then replaced.
FL_KERNEL void find_totals(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, rows), FL_OUT(scalar) earlier,
                           FL_OUT(scalar) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, rows);
  real totals[TOTAL_COLUMNS] = {0};
  const int64 items = (int64)FL_GROUP_COUNT(0) * FL_GROUP_SIZE(0);
  for (int64 index = FL_GLOBAL_ID(0); index < rows.count * lattice.pitch; index += items) {
    Place place;
    Cell cell;
    observe(&lattice, &rows, (int)index, &place, &cell);
    real before[3] = {0, 0, 0};
    FL_UNROLL
    for (int axis = 0; axis < DIMENSIONS; ++axis) {
      if (!earlier) continue;
      before[axis] = earlier[index_in_row(&lattice, place.row, DIMENSIONS, axis, place.x)];
      earlier[index_in_row(&lattice, place.row, DIMENSIONS, axis, place.x)] = cell.moments.velocity[axis];
    }
    add_to_totals(&cell.moments, before, totals);
  }
  FL_UNROLL
  for (int column = 0; column < TOTAL_COLUMNS; ++column)
    records[FL_GLOBAL_ID(0) * TOTAL_COLUMNS + column] = totals[column];
}
