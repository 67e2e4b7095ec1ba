// The way of populations from the cells of one level to the ghosts of another; see transfer.hpp.

/// The stress is in proportion to the step and to the relaxation time, whose eddy viscosity follows the step
/// as well. A population lacks half of its own step's force. `force` is that on the level that they come
/// from.
FL_INLINE void rescale(const Rescaling* rescaling, const real* force, real* f) {
  const Model* const from = &rescaling->from;
  const scalar ratio = rescaling->ratio;
  Cell cell;
  prepare_cell(from, force, f, &cell);
  const real rate = local_shear_rate(from, &cell);
  const real time = 1 / rescaling->shear_rate + ratio * (1 / rate - 1 / from->shear_rate);
  add_stress(stress_of(&cell), ratio * time * rate - 1, ratio - 1, &cell.pairs);
  if ((from->flags & IS_FORCED) != 0) {
    const real lacking[3] = {-ratio * force[0], -ratio * force[1], -ratio * force[2]};
    add_half_force(from, &cell.moments, lacking, 1, &cell.pairs);
  }
  join_pairs(&cell.pairs, f);
}

FL_INLINE void record_cell(const Lattice* lattice, const Pass* pass, int cell, const Rescaling* rescaling,
                           unsigned record, FL_OUT(scalar) records) {
  real f[Q], force[3];
  Place place;
  find_place(lattice, cell, &place);
  load_cell(lattice, &place, pass->pattern & LOADS_SHIFTED, f);
  if (rescaling->ratio < 1) {
    load_force(lattice, &place, force);
    rescale(rescaling, force, f);
  }
  FL_UNROLL
  for (int i = 0; i < Q; ++i) records[RECORD_INDEX(record, i, Q, RECORD_LANES)] = f[i];
}

/// `f` is the sum of its records.
FL_INLINE void fill_ghost(const Lattice* lattice, const Pass* pass, int cell, const Rescaling* rescaling,
                          real* f) {
  Place place;
  find_place(lattice, cell, &place);
  if (rescaling->ratio > 1) {
    real force[3];
    load_force(lattice, &place, force);
    for (int axis = 0; axis < 3; ++axis) force[axis] /= rescaling->ratio;
    rescale(rescaling, force, f);
  }
  replace_cell(lattice, &place, pass->pattern & LOADS_SHIFTED, f);
}

FL_KERNEL void record_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass), FL_IN(int) cells,
                            FL_PARAMETER(Rescaling, rescaling), FL_OUT(scalar) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(Rescaling, rescaling);
  if (FL_GLOBAL_ID(0) < pass.count)
    record_cell(&lattice, &pass, cells[FL_GLOBAL_ID(0)], &rescaling, (unsigned)FL_GLOBAL_ID(0), records);
}

FL_KERNEL void fill_ghosts(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass), FL_IN(int) ghosts,
                           FL_PARAMETER(CellSums, sums), FL_PARAMETER(Rescaling, rescaling),
                           FL_IN(scalar) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(CellSums, sums);
  FL_UNPACK(Rescaling, rescaling);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  const int s = (int)FL_GLOBAL_ID(0), cell = ghosts[s];
  real f[Q] = {0};
  // Four terms at a time, so that their loads overlap.
  for (int first = sums.starts[s], end = sums.starts[s + 1]; first < end; first += 4) {
    FL_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int n = first + k < end ? first + k : first;
      FL_GLOBAL const scalar* const record =
          records + RECORD_INDEX((unsigned)sums.cells[n], 0, Q, RECORD_LANES);
      const scalar weight = first + k < end ? sums.weights[n] : 0;
      FL_UNROLL
      for (int i = 0; i < Q; ++i) f[i] += weight * record[(int64)i * RECORD_LANES];
    }
  }
  fill_ghost(&lattice, &pass, cell, &rescaling, f);
}

/// Their totals, in one record for each work item.
FL_KERNEL void sum_ghosts(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass), FL_IN(int) ghosts,
                          FL_OUT(scalar) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  real totals[TOTAL_COLUMNS] = {0};
  for (int64 n = FL_GLOBAL_ID(0); n < pass.count; n += (int64)FL_GROUP_COUNT(0) * FL_GROUP_SIZE(0)) {
    Place place;
    Cell cell;
    observe(&lattice, &pass, ghosts[n], &place, &cell);
    add_to_totals(&cell.moments, cell.moments.velocity, totals);
  }
  for (int column = 0; column < TOTAL_COLUMNS; ++column)
    records[FL_GLOBAL_ID(0) * TOTAL_COLUMNS + column] = totals[column];
}
