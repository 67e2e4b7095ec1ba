// Density and velocity, computed from the populations only when they are asked for. `is_shifted` is how the
// next step loads.

/// The state that the next collision relaxes; at rest in a solid cell.
FL_FUNCTION void observe(const Lattice* lattice, const Place* place, int is_shifted,
                         FL_GLOBAL const stored* populations, Pairs* pairs, Moments* moments) {
  real f[Q], force[3];
  load_cell(lattice, place, is_shifted, populations, f);
  load_force(lattice, place, force);
  prepare_collision(&lattice->model, force, f, pairs, moments);
  if ((place->mask & IS_SOLID) == 0) return;
  moments->density = moments->velocity[0] = moments->velocity[1] = moments->velocity[2] = 0;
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

/// `fields` is [cell][columns]. The entropic columns are there if `columns` says so.
FL_KERNEL void read_cells(LATTICE_PARAMETERS, int first, int count, int is_shifted,
                          FL_GLOBAL const stored* populations, int columns, FL_GLOBAL scalar* fields) {
  DECLARE_LATTICE(lattice);
  if (FL_GLOBAL_ID(0) >= count) return;
  Place place;
  Pairs pairs;
  Moments moments;
  find_place(&lattice, first + (int)FL_GLOBAL_ID(0), &place);
  observe(&lattice, &place, is_shifted, populations, &pairs, &moments);
  FL_GLOBAL scalar* const out = fields + FL_GLOBAL_ID(0) * columns;
  out[FIELD_DENSITY] = moments.density;
  for (int axis = 0; axis < 3; ++axis) out[FIELD_VELOCITY + axis] = moments.velocity[axis];
  if (columns <= FIELD_ALPHA) return;
  out[FIELD_ALPHA] = entropic_alpha(&pairs, &moments);
  out[FIELD_ENTROPY] = entropy_of(&pairs);
}

/// Puts cells at the equilibrium of `fields`, which is [cell][FIELD_ALPHA], plus with `keeps_stress` what
/// they had beyond their own.
FL_KERNEL void write_cells(LATTICE_PARAMETERS, int first, int count, int is_shifted, int keeps_stress,
                           FL_GLOBAL stored* populations, FL_GLOBAL const scalar* fields) {
  DECLARE_LATTICE(lattice);
  if (FL_GLOBAL_ID(0) >= count) return;
  Place place;
  find_place(&lattice, first + (int)FL_GLOBAL_ID(0), &place);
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
    load_cell(&lattice, &place, is_shifted, populations, held);
    split_pairs(held, &pairs);
    find_moments(&pairs, &moments);
    find_equilibrium(&moments, balanced);
    for (int i = 0; i < Q; ++i) f[i] += held[i] - balanced[i];
  }
  FL_UNROLL
  for (int i = 0; i < Q; ++i) store_population(populations + slot_of(&lattice, &place, i, is_shifted), f[i]);
}

/// Between the populations that the next step loads and `records`, which is [cell][Q].
FL_KERNEL void copy_populations(LATTICE_PARAMETERS, int first, int count, int is_shifted, int is_restoring,
                                FL_GLOBAL stored* populations, FL_GLOBAL stored* records) {
  DECLARE_LATTICE(lattice);
  if (FL_GLOBAL_ID(0) >= count) return;
  Place place;
  find_place(&lattice, first + (int)FL_GLOBAL_ID(0), &place);
  FL_GLOBAL stored* const record = records + FL_GLOBAL_ID(0) * Q;
  FL_UNROLL
  for (int i = 0; i < Q; ++i) {
    FL_GLOBAL stored* const slot = populations + slot_of(&lattice, &place, i, is_shifted);
    *(is_restoring ? slot : record + i) = is_restoring ? record[i] : *slot;
  }
}

/// Sum s adds the cells `starts[s]` up to `starts[s + 1]` with their weights. `sums` is [sum][FIELD_ALPHA].
FL_KERNEL void sum_cells(LATTICE_PARAMETERS, int count, int is_shifted, FL_GLOBAL const stored* populations,
                         FL_GLOBAL const int* starts, FL_GLOBAL const int* cells,
                         FL_GLOBAL const scalar* weights, FL_GLOBAL scalar* sums) {
  DECLARE_LATTICE(lattice);
  const int64 s = FL_GLOBAL_ID(0);
  if (s >= count) return;
  real sum[FIELD_ALPHA] = {0, 0, 0, 0};
  for (int n = starts[s]; n < starts[s + 1]; ++n) {
    Place place;
    Pairs pairs;
    Moments moments;
    find_place(&lattice, cells[n], &place);
    observe(&lattice, &place, is_shifted, populations, &pairs, &moments);
    sum[FIELD_DENSITY] += weights[n] * moments.density;
    for (int axis = 0; axis < 3; ++axis) sum[FIELD_VELOCITY + axis] += weights[n] * moments.velocity[axis];
  }
  for (int column = 0; column < FIELD_ALPHA; ++column) sums[s * FIELD_ALPHA + column] = sum[column];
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
