// Statistics over time. `means` has a line for each of FIELD_ALPHA, and then one for its variance.

/// Welford's update, which keeps its digits. `weight` is 1 over the number of samples.
FL_KERNEL void add_to_means(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, cells), scalar weight,
                            FL_OUT(scalar) means) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  Place place;
  Cell cell;
  observe(&lattice, &cells, (int)FL_GLOBAL_ID(0), &place, &cell);
  FL_UNROLL
  for (int column = 0; column < FIELD_ALPHA; ++column) {
    FL_GLOBAL scalar* const mean =
        means + index_in_row(&lattice, place.row, 2 * FIELD_ALPHA, column, place.x);
    FL_GLOBAL scalar* const variance = mean + (int64)FIELD_ALPHA * lattice.pitch;
    const real change =
        (column == FIELD_DENSITY ? cell.moments.density : cell.moments.velocity[column - FIELD_VELOCITY]) -
        *mean;
    *mean += weight * change;
    *variance = (1 - weight) * (*variance + weight * change * change);
  }
}

/// As `view_cells`.
FL_KERNEL void view_means(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass),
                          FL_PARAMETER(CellSums, sums), int is_deviation, FL_IN(scalar) means,
                          FL_OUT(scalar) found) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(CellSums, sums);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  const int s = (int)FL_GLOBAL_ID(0), end = sums.starts ? sums.starts[s + 1] : s + 1;
  for (int column = 0; column < FIELD_ALPHA; ++column) {
    scalar sum = 0;
    for (int n = sums.starts ? sums.starts[s] : s; n < end; ++n) {
      const int cell = sums.starts ? sums.cells[n] : pass.first + n;
      const scalar value = means[index_in_row(&lattice, cell / lattice.pitch, 2 * FIELD_ALPHA,
                                              is_deviation * FIELD_ALPHA + column, cell % lattice.pitch)];
      sum += (sums.starts ? sums.weights[n] : 1) * (is_deviation != 0 ? sqrt(value) : value);
    }
    found[(int64)s * FIELD_ALPHA + column] = sum;
  }
}
