// What keeps the mass and the momentum at the seam between two levels; see reflux.hpp.

FL_KERNEL void tally_arrivals(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass), FL_IN(Tally) tallies,
                              FL_PARAMETER(Debts, debts)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(Debts, debts);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  const Tally tally = tallies[FL_GLOBAL_ID(0)];
  Place place;
  find_place(&lattice, tally.cell, &place);
  scalar gain[DEBT_COLUMNS] = {0};
  FL_UNROLL
  for (int i = 1; i < Q; ++i) {
    if ((tally.directions >> i & 1) == 0) continue;
    const scalar f =
        load_population(lattice.fluid.from + slot_of(&lattice, &place, i, pass.pattern & LOADS_SHIFTED));
    gain[DEBT_MASS] += f;
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      gain[DEBT_MOMENTUM + axis] = add_signed(gain[DEBT_MOMENTUM + axis], velocity_of(Q, i, axis), f);
  }
  FL_UNROLL
  for (int column = 0; column < DEBT_COLUMNS; ++column)
    debts.gains[(int64)tally.account * DEBT_COLUMNS + column] += tally.weight * gain[column];
}

/// Also clears the gains.
FL_KERNEL void sum_debts(FL_PARAMETER(Debts, debts)) {
  FL_UNPACK(Debts, debts);
  const int64 stitch = FL_GLOBAL_ID(0) / DEBT_COLUMNS, column = FL_GLOBAL_ID(0) % DEBT_COLUMNS;
  if (stitch >= debts.count) return;
  const int64 first = debts.starts[stitch], end = debts.starts[stitch + 1];
  scalar sum = 0;
  for (int64 n = first; n < end; ++n) sum += debts.gains[n * DEBT_COLUMNS + column];
  for (int64 n = first; n < end; ++n) debts.gains[n * DEBT_COLUMNS + column] = 0;
  debts.sums[FL_GLOBAL_ID(0)] = sum;
}

FL_KERNEL void pool_debts(FL_PARAMETER(Debts, debts)) {
  FL_UNPACK(Debts, debts);
  scalar sum = 0;
  for (int64 stitch = debts.closed; stitch < debts.count; ++stitch)
    sum += debts.sums[stitch * DEBT_COLUMNS + DEBT_MASS];
  debts.sums[(int64)debts.count * DEBT_COLUMNS + DEBT_MASS] = sum;
}

FL_INLINE scalar share_of_debt(const Debts* debts, int stitch, int column, int members) {
  return members > 0 ? debts->sums[(int64)stitch * DEBT_COLUMNS + column] / (scalar)members : 0;
}

FL_KERNEL void pay_debts(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, pass), FL_IN(Payer) payers,
                         FL_PARAMETER(Debts, debts)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(Debts, debts);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  const Payer payer = payers[FL_GLOBAL_ID(0)];
  const scalar mass = share_of_debt(&debts, payer.stitch, DEBT_MASS, payer.mass_members) +
                      share_of_debt(&debts, debts.count, DEBT_MASS, payer.pool_members);
  real f[Q], momentum[3];
  for (int axis = 0; axis < 3; ++axis)
    momentum[axis] = share_of_debt(&debts, payer.stitch, DEBT_MOMENTUM + axis, payer.momentum_members);
  Place place;
  find_place(&lattice, payer.cell, &place);
  load_cell(&lattice, &place, pass.pattern & LOADS_SHIFTED, lattice.fluid.from, f);
  f[0] -= weight_of(Q, 0) * mass;
  FL_UNROLL
  for (int i = 1; i < Q; ++i)
    f[i] -= weight_of(Q, i) * mass + momentum_weight_of(Q, i) / 2 * along(i, momentum);
  replace_cell(&lattice, &place, pass.pattern & LOADS_SHIFTED, f);
}
