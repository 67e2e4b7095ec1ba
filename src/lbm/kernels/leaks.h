// The sources that make up for the leaks of walls; see wall_leaks.hpp.

/// Moves each link's mean leak half way to the present one.
FL_KERNEL void follow_leaks(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Leaks, leaks), int done) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Leaks, leaks);
  if (FL_GLOBAL_ID(0) >= leaks.count) return;
  const Link link = lattice.border.links[leaks.members[2 * FL_GLOBAL_ID(0)]];
  FL_GLOBAL const scalar* const inflows = state_of(&lattice.fluid, STATE_INFLOW, link.record);
  const scalar inflow = (inflows[0] + inflows[lattice.fluid.records]) / 2;
  FL_GLOBAL scalar* const mean = state_of(&lattice.fluid, STATE_MEAN_LEAK, link.record);
  *mean += (inflow - given_on(&lattice.border, &link, done) - slip_on(&lattice, &link, done) - *mean) / 2;
}

FL_KERNEL void sum_leaks(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Leaks, leaks)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Leaks, leaks);
  const int64 chunk = FL_GLOBAL_ID(0);
  if (chunk >= leaks.chunks) return;
  scalar sum = 0;
  for (int64 n = leaks.chunk_starts[chunk]; n < leaks.chunk_starts[chunk + 1]; ++n) {
    const Link link = lattice.border.links[leaks.members[2 * n]];
    sum +=
        *state_of(&lattice.fluid, STATE_MEAN_LEAK, link.record) + slip_at(&lattice, &link, FL_CONSTANT(0.5));
  }
  leaks.chunk_sums[chunk] = sum;
}

FL_KERNEL void average_leaks(FL_PARAMETER(Leaks, leaks)) {
  FL_UNPACK(Leaks, leaks);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= leaks.groups) return;
  scalar sum = 0;
  for (int chunk = leaks.group_starts[n]; chunk < leaks.group_starts[n + 1]; ++chunk)
    sum += leaks.chunk_sums[chunk];
  leaks.group_means[n] = sum * leaks.inverse_sizes[n];
}

FL_KERNEL void set_leak_sources(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Leaks, leaks)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Leaks, leaks);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= leaks.count) return;
  const int record = lattice.border.links[leaks.members[2 * n]].record;
  *state_of(&lattice.fluid, STATE_SOURCE, record) =
      *state_of(&lattice.fluid, STATE_MEAN_LEAK, record) - leaks.group_means[leaks.members[2 * n + 1]];
}
