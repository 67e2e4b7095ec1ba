// Density and velocity, computed from the populations only when they are asked for.

/// The state that the next collision relaxes; at rest in a solid cell.
FL_FUNCTION void observe(const Lattice* lattice, const Pass* pass, int index, Place* place, Cell* cell) {
  real f[Q], force[3];
  find_place(lattice, index, place);
  load_cell(lattice, place, pass->pattern & LOADS_SHIFTED, f);
  load_force(lattice, place, force);
  prepare_cell(&lattice->model, force, f, cell);
  if ((place->mask & IS_SOLID) == 0) return;
  cell->moments.density = 0;
  for (int axis = 0; axis < 3; ++axis) cell->moments.velocity[axis] = 0;
}

/// -sum f ln(f / w), without the first order, which is the density.
FL_FUNCTION real entropy_of(const Pairs* pairs) {
  real f[Q], sum = 0;
  join_pairs(pairs, f);
  for (int i = 0; i < Q; ++i) {
    const real whole = f[i] + weight_of(Q, i);
    if (whole > 0) sum -= whole * log1p(f[i] / weight_of(Q, i)) - f[i];
  }
  return sum;
}

/// `found` is [sum][columns]. The entropic columns are there if `columns` says so.
FL_KERNEL void view_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass),
                          FL_PARAMETER(CellSums, sums), int columns, FL_OUT(scalar) found) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(CellSums, sums);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  const int s = (int)FL_GLOBAL_ID(0), end = sums.starts ? sums.starts[s + 1] : s + 1;
  real sum[FIELD_COLUMNS] = {0};
  for (int n = sums.starts ? sums.starts[s] : s; n < end; ++n) {
    Place place;
    Cell cell;
    observe(&lattice, &pass, sums.starts ? sums.cells[n] : pass.first + n, &place, &cell);
    const real weight = sums.starts ? sums.weights[n] : 1;
    sum[FIELD_DENSITY] += weight * cell.moments.density;
    for (int axis = 0; axis < 3; ++axis) sum[FIELD_VELOCITY + axis] += weight * cell.moments.velocity[axis];
    if (columns <= FIELD_ALPHA) continue;
    sum[FIELD_ALPHA] += weight * entropic_alpha(&cell.pairs, &cell.moments);
    sum[FIELD_ENTROPY] += weight * entropy_of(&cell.pairs);
  }
  for (int column = 0; column < columns; ++column) found[(int64)s * columns + column] = sum[column];
}

/// Puts cells at the equilibrium of `fields`, which is [cell][FIELD_ALPHA], plus with `keeps_stress` what
/// they had beyond their own.
FL_KERNEL void write_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, cells), int keeps_stress,
                           FL_IN(scalar) fields) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  const int is_shifted = cells.pattern & LOADS_SHIFTED;
  Place place;
  find_place(&lattice, cells.first + (int)FL_GLOBAL_ID(0), &place);
  FL_GLOBAL const scalar* const in = fields + FL_GLOBAL_ID(0) * FIELD_ALPHA;
  Moments moments = {in[FIELD_DENSITY], {in[FIELD_VELOCITY], in[FIELD_VELOCITY + 1], in[FIELD_VELOCITY + 2]}};
  real f[Q], force[3];
  load_force(&lattice, &place, force);
  add_impulse(&moments, force, FL_CONSTANT(-0.5));
  find_equilibrium(&moments, f);
  if (keeps_stress != 0) {
    if ((place.mask & IS_SOLID) != 0) return;
    real held[Q], balanced[Q];
    Pairs pairs;
    load_cell(&lattice, &place, is_shifted, held);
    split_pairs(held, &pairs);
    find_moments(&pairs, &moments);
    find_equilibrium(&moments, balanced);
    for (int i = 0; i < Q; ++i) f[i] += held[i] - balanced[i];
  }
  replace_cell(&lattice, &place, is_shifted, f);
}

FL_INLINE void add_to_cell(const Lattice* lattice, const Pass* pass, int index, real mass,
                           const real* momentum) {
  Place place;
  real f[Q], change[Q];
  Pairs added = {0, {0}, {0}};
  add_momentum(momentum, &added);
  join_pairs(&added, change);
  find_place(lattice, index, &place);
  load_cell(lattice, &place, pass->pattern & LOADS_SHIFTED, f);
  FL_UNROLL
  for (int i = 0; i < Q; ++i) f[i] += weight_of(Q, i) * mass + change[i];
  replace_cell(lattice, &place, pass->pattern & LOADS_SHIFTED, f);
}

#if KEEPS_MOMENTS
/// Between the moments that the next step loads and `records`, which is [cell][MOMENTS].
FL_KERNEL void copy_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Distribution, distribution),
                          FL_PARAMETER(Pass, cells), int is_restoring, FL_OUT(stored) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  const int cell = cells.first + (int)FL_GLOBAL_ID(0);
  FL_GLOBAL stored* const record = records + FL_GLOBAL_ID(0) * MOMENTS;
  FL_GLOBAL stored* const first =
      moments_at(&lattice, cell / lattice.pitch, cell % lattice.pitch, cells.pattern & LOADS_SHIFTED);
  for (int n = 0; n < MOMENTS; ++n)
    *(is_restoring ? first + n * lattice.pitch : record + n) =
        is_restoring ? record[n] : first[n * lattice.pitch];
}
#else
/// Between the populations that the next step loads and `records`, which is [cell][Q].
FL_KERNEL void copy_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Distribution, distribution),
                          FL_PARAMETER(Pass, cells), int is_restoring, FL_OUT(stored) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Distribution, distribution);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  Place place;
  find_place(&lattice, cells.first + (int)FL_GLOBAL_ID(0), &place);
  FL_GLOBAL stored* const record = records + FL_GLOBAL_ID(0) * Q;
  FL_UNROLL
  for (int i = 0; i < Q; ++i) {
    FL_GLOBAL stored* const slot =
        distribution.from + slot_of(&lattice, &place, i, cells.pattern & LOADS_SHIFTED);
    *(is_restoring ? slot : record + i) = is_restoring ? record[i] : *slot;
  }
}
#endif

/// From the `records` of a lattice in the other form.
FL_KERNEL void convert_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, cells),
                             FL_IN(stored) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  Place place;
  find_place(&lattice, cells.first + (int)FL_GLOBAL_ID(0), &place);
  if ((place.mask & IS_SOLID) != 0) return;
  real f[Q], kept[MOMENTS];
  if (KEEPS_MOMENTS) {
    for (int i = 0; i < Q; ++i) f[i] = load_population(records + FL_GLOBAL_ID(0) * Q + i);
  } else {
    for (int n = 0; n < MOMENTS; ++n) kept[n] = load_population(records + FL_GLOBAL_ID(0) * MOMENTS + n);
    expand_moments(kept, f);
  }
  replace_cell(&lattice, &place, cells.pattern & LOADS_SHIFTED, f);
}

FL_INLINE scalar fold_column(int column, scalar total, scalar value) {
  return column < MOST_SQUARE ? total + value : larger(total, value);
}

/// Folds `count` records of totals into one for each row of work items, in a fixed order.
FL_KERNEL void fold_totals(int count, FL_GLOBAL const scalar* records, FL_GLOBAL scalar* folded) {
  const int column = FL_LOCAL_ID(0);
  scalar total = 0;
  for (int64 n = FL_GROUP_ID(0); n < count; n += FL_GROUP_COUNT(0))
    total = fold_column(column, total, records[n * TOTAL_COLUMNS + column]);
  folded[FL_GLOBAL_ID(0)] = total;
}
