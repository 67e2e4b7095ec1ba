// One pass of a radix sort, on the digit `key >> shift & mask` of at most eight bits. Each group takes
// `share` consecutive pairs, so no group waits for another. sort.cpp has the loop nests of the CPU.

typedef KEY sort_key;
#define TEAM 32
#define TILE (GROUP_ITEMS * RUN)

#if FL_NVIDIA
// A team is a warp.
#define TEAM_BARRIER() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
FL_INLINE unsigned team_mates_with(int digit, int item, FL_LOCAL_POINTER int* room) {
  unsigned mates = ~0U;
  FL_UNROLL
  for (int bit = 0; bit < 8; ++bit) {
    unsigned alike;
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
        : "=r"(alike)
        : "r"(digit & 1 << bit));
    mates &= alike;
  }
  return mates;
}
#define UNROLL_ON_WARPS FL_UNROLL
#else
#define TEAM_BARRIER() FL_BARRIER()
/// A bit for each item of the team that has the same digit.
FL_INLINE unsigned team_mates_with(int digit, int item, FL_LOCAL_POINTER int* room) {
  room[item] = digit;
  FL_BARRIER();
  unsigned mates = 0;
  for (int mate = 0; mate < TEAM; ++mate)
    mates |= (unsigned)(room[item / TEAM * TEAM + mate] == digit) << mate;
  return mates;
}
#define UNROLL_ON_WARPS
#endif

FL_INLINE int digit_of(sort_key key, int shift, int mask) { return (int)(key >> shift) & mask; }

/// `counts` has a row for each digit and a column for each group.
FL_KERNEL void count_digits(int count, int share, int shift, int mask, FL_GLOBAL const sort_key* keys,
                            FL_GLOBAL int* counts) {
  FL_LOCAL int tally[GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0), first = FL_GROUP_ID(0) * share, length = min(share, count - first);
  tally[item] = 0;
  FL_BARRIER();
  for (int tile = item; tile < length; tile += TILE) {
    sort_key run[RUN];
    FL_UNROLL
    for (int k = 0; k < RUN; ++k) run[k] = keys[first + min(tile + k * GROUP_ITEMS, length - 1)];
    FL_UNROLL
    for (int k = 0; k < RUN; ++k)
      if (tile + k * GROUP_ITEMS < length) take_ticket(&tally[digit_of(run[k], shift, mask)]);
  }
  FL_BARRIER();
  counts[item * FL_GROUP_COUNT(0) + FL_GROUP_ID(0)] = tally[item];
}

/// `starts` are the running sums of the counts. Without `values`, a pair's value is its index. A tile is
/// sorted in local memory first, so that the pairs of one digit are written side by side.
FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, RESIDENT)
    scatter_digits(int count, int share, int shift, int mask, FL_GLOBAL const int* starts,
                   FL_GLOBAL const sort_key* keys, FL_GLOBAL const int* values, FL_GLOBAL sort_key* new_keys,
                   FL_GLOBAL int* new_values) {
  FL_LOCAL sort_key tile_keys[TILE];
  FL_LOCAL int tile_values[TILE], tallies[GROUP_ITEMS / TEAM][GROUP_ITEMS], leaps[GROUP_ITEMS];
  FL_LOCAL int room[2 * GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0), team = item / TEAM, mate = item % TEAM, own = team * TEAM * RUN + mate;
  const int first = FL_GROUP_ID(0) * share, length = min(share, count - first);
  int next = starts[item * FL_GROUP_COUNT(0) + FL_GROUP_ID(0)];  // of the digit `item`
  for (int done = 0; done < length; done += TILE) {
    const int tile = first + done, filled = length - done;
    sort_key run[RUN];
    int ranks[RUN], run_values[RUN];
    FL_UNROLL
    for (int k = 0; k < RUN; ++k)
      run[k] = own + k * TEAM < filled ? keys[tile + own + k * TEAM] : ~(sort_key)0;
    FL_UNROLL
    for (int k = 0; k < RUN; ++k)
      run_values[k] =
          values && own + k * TEAM < filled ? values[tile + own + k * TEAM] : tile + own + k * TEAM;
    FL_UNROLL
    for (int other = 0; other < GROUP_ITEMS / TEAM; ++other) tallies[other][item] = 0;
    FL_BARRIER();

    UNROLL_ON_WARPS
    for (int k = 0; k < RUN; ++k) {
      const int digit = digit_of(run[k], shift, mask);
      const unsigned mates = team_mates_with(digit, item, room);
      ranks[k] = tallies[team][digit] + count_bits(mates & ((1U << mate) - 1));
      TEAM_BARRIER();
      if (mates >> mate == 1) tallies[team][digit] = ranks[k] + 1;
      TEAM_BARRIER();
    }
    FL_BARRIER();

    int total = 0;
    FL_UNROLL
    for (int other = 0; other < GROUP_ITEMS / TEAM; ++other) total += tallies[other][item];
    int place = sum_before(total, item, room);
    leaps[item] = next - place;
    next += total;
    FL_UNROLL
    for (int other = 0; other < GROUP_ITEMS / TEAM; ++other) {
      const int tally = tallies[other][item];
      tallies[other][item] = place;
      place += tally;
    }
    FL_BARRIER();

    FL_UNROLL
    for (int k = 0; k < RUN; ++k) {
      const int at = ranks[k] + tallies[team][digit_of(run[k], shift, mask)];
      tile_keys[at] = run[k];
      tile_values[at] = run_values[k];
    }
    FL_BARRIER();
    FL_UNROLL
    for (int k = 0; k < RUN; ++k) {
      const int at = k * GROUP_ITEMS + item;
      const sort_key key = tile_keys[at];
      const int to = at + leaps[digit_of(key, shift, mask)];
      if (at < filled) new_keys[to] = key, new_values[to] = tile_values[at];
    }
  }
}
