// Work on the `count` links of one patch, whose records begin at `first`.

FL_KERNEL void aim_links(FL_PARAMETER(Lattice, lattice), int first, int count, scalar scale, scalar per_speed,
                         scalar offset) {
  FL_UNPACK(Lattice, lattice);
  if (FL_GLOBAL_ID(0) >= count) return;
  const int record = first + (int)FL_GLOBAL_ID(0);
  const int64 line = lattice.border.records;
  FL_GLOBAL scalar* const values = lattice.border.values + record;
  values[VALUE_START * line] = values[VALUE_END * line];
  values[VALUE_END * line] = scale * values[VALUE_SHAPE * line] +
                             per_speed * *state_of(&lattice.fluid, STATE_SPEED, record) + offset;
}

/// Of the mean of two lines of the state, from `line` on. `weights` is [sum][link], and `parts` is
/// [sum][chunk]. RECORD_LANES chunks take the links of one range in turn.
FL_KERNEL void sum_links(FL_PARAMETER(Distribution, distribution), int first, int count, int line, int sums,
                         int chunks, FL_IN(scalar) weights, FL_OUT(scalar) parts) {
  FL_UNPACK(Distribution, distribution);
  const int64 item = FL_GLOBAL_ID(0), sum = item / chunks, chunk = item % chunks;
  if (sum >= sums) return;
  scalar total = 0;
  const int64 range = chunk / RECORD_LANES, ranges = chunks / RECORD_LANES,
              end = count * (range + 1) / ranges;
  for (int64 link = count * range / ranges + chunk % RECORD_LANES; link < end; link += RECORD_LANES)
    total += weights[sum * count + link] *
             (state_of(&distribution, line, first)[link] + state_of(&distribution, line + 1, first)[link]);
  parts[item] = total / 2;
}
