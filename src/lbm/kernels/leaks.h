// The sources that make up for the leaks of walls; see wall_leaks.hpp. `members` are pairs of a link and its
// group.

/// Moves each link's mean leak toward the present one.
FL_KERNEL void follow_leaks(BORDER_PARAMETERS, int count, int done, FL_GLOBAL const int* members) {
  DECLARE_BORDER(border);
  if (FL_GLOBAL_ID(0) >= count) return;
  const Link link = border.links[members[2 * FL_GLOBAL_ID(0)]];
  const scalar leak =
      (*state_of(&border, STATE_INFLOW, link.record) + *state_of(&border, STATE_INFLOW + 1, link.record)) /
          2 -
      drive_of(&border, &link, done);
  FL_GLOBAL scalar* const mean = state_of(&border, STATE_MEAN_LEAK, link.record);
  *mean += (leak - *mean) / 2;
}

FL_KERNEL void sum_leaks(BORDER_PARAMETERS, int shares, FL_GLOBAL const int* members,
                         FL_GLOBAL const int* starts, FL_GLOBAL scalar* sums) {
  DECLARE_BORDER(border);
  const int64 share = FL_GLOBAL_ID(0);
  if (share >= shares) return;
  scalar sum = 0;
  for (int64 n = starts[share]; n < starts[share + 1]; ++n)
    sum += *state_of(&border, STATE_MEAN_LEAK, border.links[members[2 * n]].record);
  sums[share] = sum;
}

FL_KERNEL void average_leaks(int groups, FL_GLOBAL const int* starts, FL_GLOBAL const scalar* sums,
                             FL_GLOBAL const scalar* inverse_sizes, FL_GLOBAL scalar* means) {
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= groups) return;
  scalar sum = 0;
  for (int share = starts[n]; share < starts[n + 1]; ++share) sum += sums[share];
  means[n] = sum * inverse_sizes[n];
}

FL_KERNEL void set_leak_sources(BORDER_PARAMETERS, int count, FL_GLOBAL const int* members,
                                FL_GLOBAL const scalar* means) {
  DECLARE_BORDER(border);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= count) return;
  const int record = border.links[members[2 * n]].record;
  *state_of(&border, STATE_SOURCE, record) =
      *state_of(&border, STATE_MEAN_LEAK, record) - means[members[2 * n + 1]];
}
