// The radix sort on a GPU. No group waits for another. A group's segment is one tile, so those that run
// together write next to each other, and the cache joins their partial lines. sort.cpp has the loop nests of
// the CPU, whose segments are longer.

#define TEAM 32
#define TILE (GROUP_ITEMS * RUN)

#if FL_NVIDIA
// A team is a warp.
#define TEAM_BARRIER() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
FL_INLINE unsigned team_mates_with(int digit, int item, FL_LOCAL_POINTER int* scratch) {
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
FL_INLINE unsigned team_mates_with(int digit, int item, FL_LOCAL_POINTER int* scratch) {
  scratch[item] = digit;
  FL_BARRIER();
  unsigned mates = 0;
  for (int mate = 0; mate < TEAM; ++mate)
    mates |= (unsigned)(scratch[item / TEAM * TEAM + mate] == digit) << mate;
  return mates;
}
#define UNROLL_ON_WARPS
#endif

FL_INLINE int digit_of(const SortPass* pass, sort_key key) { return (int)(key >> pass->shift) & pass->mask; }

FL_KERNEL void count_digits(FL_PARAMETER(SortPass, pass)) {
  FL_UNPACK(SortPass, pass);
  FL_LOCAL int tally[GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0), first = FL_GROUP_ID(0) * TILE, filled = pass.count - first;
  sort_key run[RUN];
  FL_UNROLL
  for (int k = 0; k < RUN; ++k) run[k] = pass.keys[first + min(item + k * GROUP_ITEMS, filled - 1)];
  tally[item] = 0;
  FL_BARRIER();
  FL_UNROLL
  for (int k = 0; k < RUN; ++k)
    if (item + k * GROUP_ITEMS < filled) take_ticket(&tally[digit_of(&pass, run[k])]);
  FL_BARRIER();
  pass.counts[item * FL_GROUP_COUNT(0) + FL_GROUP_ID(0)] = tally[item];
}

/// The counts have become their running sums. Without `values`, a pair's value is its index. The keys, and
/// then the values, are sorted in local memory first, so that those of one digit are written side by side.
FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, 2)
    scatter_digits(FL_PARAMETER(SortPass, pass), FL_GLOBAL const int* values, FL_GLOBAL sort_key* new_keys,
                   FL_GLOBAL int* new_values) {
  FL_UNPACK(SortPass, pass);
  FL_LOCAL sort_key tile[TILE];
  FL_LOCAL int tallies[GROUP_ITEMS / TEAM][GROUP_ITEMS], leaps[GROUP_ITEMS], scratch[2 * GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0), team = item / TEAM, mate = item % TEAM;
  const int first = FL_GROUP_ID(0) * TILE, own = first + team * TEAM * RUN + mate,
            filled = pass.count - first;
  const int start = pass.counts[item * FL_GROUP_COUNT(0) + FL_GROUP_ID(0)];  // of the digit `item`
  sort_key run[RUN];
  int ranks[RUN], targets[RUN];
  FL_UNROLL
  for (int k = 0; k < RUN; ++k)
    run[k] = own + k * TEAM < pass.count ? pass.keys[own + k * TEAM] : ~(sort_key)0;
  FL_UNROLL
  for (int other = 0; other < GROUP_ITEMS / TEAM; ++other) tallies[other][item] = 0;
  FL_BARRIER();

  UNROLL_ON_WARPS
  for (int k = 0; k < RUN; ++k) {
    const int digit = digit_of(&pass, run[k]);
    const unsigned mates = team_mates_with(digit, item, scratch);
    ranks[k] = tallies[team][digit] + count_bits(mates & ((1U << mate) - 1));
    TEAM_BARRIER();
    if (mates >> mate == 1) tallies[team][digit] = ranks[k] + 1;
    TEAM_BARRIER();
  }
  FL_BARRIER();

  int total = 0;
  FL_UNROLL
  for (int other = 0; other < GROUP_ITEMS / TEAM; ++other) total += tallies[other][item];
  int place = sum_before(total, item, scratch);
  leaps[item] = start - place;
  FL_UNROLL
  for (int other = 0; other < GROUP_ITEMS / TEAM; ++other) {
    const int tally = tallies[other][item];
    tallies[other][item] = place;
    place += tally;
  }
  FL_BARRIER();

  FL_UNROLL
  for (int k = 0; k < RUN; ++k) {
    ranks[k] += tallies[team][digit_of(&pass, run[k])];
    tile[ranks[k]] = run[k];
  }
  FL_UNROLL
  for (int k = 0; k < RUN; ++k)
    run[k] = values && own + k * TEAM < pass.count ? values[own + k * TEAM] : own + k * TEAM;
  FL_BARRIER();
  FL_UNROLL
  for (int k = 0; k < RUN; ++k) {
    const int at = k * GROUP_ITEMS + item;
    targets[k] = at + leaps[digit_of(&pass, tile[at])];
    if (at < filled) new_keys[targets[k]] = tile[at];
  }
  FL_BARRIER();
  FL_UNROLL
  for (int k = 0; k < RUN; ++k) tile[ranks[k]] = run[k];
  FL_BARRIER();
  FL_UNROLL
  for (int k = 0; k < RUN; ++k)
    if (k * GROUP_ITEMS + item < filled) new_values[targets[k]] = (int)tile[k * GROUP_ITEMS + item];
}
