// The blocks between near leaves, from all pairs of triangles that the far rule serves; leaf_entries.h adds
// the others. Needs FAR_POINTS and HAS_CURLS.
//
// A member of a leaf is a triangle that carries one of its functions: its position, and for each corner the
// place of the function in the leaf, or -1. Members ascend. Each lane keeps one member of the trial leaf, and
// sums its integrals for each row in `sums`, from where they are added to the columns.

enum { PARTS = IS_COMPLEX ? 2 : 1, SUMS_OF_ROW = CORNERS * PARTS * LEAF };

/// For the trial triangle in each lane, its next near test triangle.
typedef struct {
  int cursor[FL_LANES], end[FL_LANES], soonest;
} NearCursors;

/// 0 in the lanes that are near test triangle i, else 1. Calls must come with ascending i.
FL_INLINE real keep_far_pairs(NearCursors* near, FL_GLOBAL const int* near_tests, int i) {
  if (i < near->soonest) return FL_CONSTANT(1);
  scalar flags[FL_LANES];
  near->soonest = 0x7fffffff;  // the largest int
  for (int k = 0; k < FL_LANES; ++k) {
    int cursor = near->cursor[k];
    if (cursor < near->end[k] && near_tests[cursor] < i)
      cursor = first_not_below(near_tests, cursor + 1, near->end[k], i);
    const int is_near = cursor < near->end[k] && near_tests[cursor] == i;
    flags[k] = is_near ? 0 : 1;
    cursor += is_near;
    near->cursor[k] = cursor;
    if (cursor < near->end[k] && near_tests[cursor] < near->soonest) near->soonest = near_tests[cursor];
  }
  return FL_LOAD_LANES(flags);
}

FL_INLINE real gather_field(FL_GLOBAL const scalar* records, const int64 starts[FL_LANES], int field) {
  scalar values[FL_LANES];
  for (int k = 0; k < FL_LANES; ++k) values[k] = records[starts[k] + field];
  return FL_LOAD_LANES(values);
}

/// `tests` and `trials` list the members of each leaf. The groups take the blocks from `first_block` to
/// `end_block` in turn, and each has its own `all_sums`.
FL_KERNEL void fill_leaf_blocks(FL_PARAMETER(TrianglePairs, pairs), FL_PARAMETER(IndexLists, tests),
                                FL_PARAMETER(IndexLists, trials), FL_PARAMETER(StoredBlocks, blocks),
                                int first_block, int end_block, FL_GLOBAL scalar* all_sums) {
  FL_UNPACK(TrianglePairs, pairs);
  FL_UNPACK(IndexLists, tests);
  FL_UNPACK(IndexLists, trials);
  FL_UNPACK(StoredBlocks, blocks);
  const int record_size = RECORD_POINTS + 3 * FAR_POINTS;
  const Wave wave = load_wave(pairs.settings);
  scalar trial_rule[4 * MAX_FAR_POINTS];
  FL_UNROLL_TRIAL_POINTS
  for (int k = 0; k < 4 * FAR_POINTS; ++k) trial_rule[k] = pairs.far_rule[k];
  FL_GLOBAL scalar* const sums = all_sums + (int64)FL_GROUP_ID(0) * LEAF * SUMS_OF_ROW;

  for (int block = first_block + FL_GROUP_ID(0); block < end_block; block += FL_GROUP_COUNT(0)) {
    const int test_leaf = first_not_below(blocks.leaves.starts, 0, blocks.leaf_count, block + 1) - 1;
    const int trial_end = trials.starts[blocks.leaves.items[block] + 1];
    for (int first = trials.starts[blocks.leaves.items[block]]; first < trial_end; first += 4 * TEAM_STEP) {
      int64 starts[FL_LANES];
      NearCursors near;
      near.soonest = 0;
      for (int k = 0; k < FL_LANES; ++k) {
        const int member = first + 4 * (TEAM_FIRST + k),
                  j = trials.items[member < trial_end ? member : first];
        starts[k] = (int64)j * record_size;
        near.cursor[k] = pairs.near.starts[j];
        near.end[k] = pairs.near.starts[j + 1];
      }
      real fields[RECORD_RADIUS], trial_points[3 * MAX_FAR_POINTS];
      FL_UNROLL_TRIAL_POINTS
      for (int field = 0; field < RECORD_RADIUS; ++field)
        fields[field] = gather_field(pairs.trial_records, starts, field);
      FL_UNROLL_TRIAL_POINTS
      for (int k = 0; k < 3 * FAR_POINTS; ++k)
        trial_points[k] = gather_field(pairs.trial_records, starts, RECORD_POINTS + k);
      const Trial trial = make_trial(fields);
      for (int k = 0; k < SUMS_OF_ROW; ++k) store_lanes(sums + k * LEAF + TEAM_FIRST, (real)FL_CONSTANT(0));

      for (int member = tests.starts[test_leaf]; member < tests.starts[test_leaf + 1]; member += 4) {
        const int i = tests.items[member];
        Value pair[CORNERS][CORNERS];
        clear_block(pair);
        add_far_pair(pair, keep_far_pairs(&near, pairs.near.items, i),
                     pairs.test_records + (int64)i * record_size, &trial, trial_points, FAR_POINTS,
                     pairs.far_rule, trial_rule, wave, HAS_CURLS);
        FL_UNROLL
        for (int a = 0; a < CORNERS; ++a) {
          if (tests.items[member + 1 + a] < 0) continue;
          FL_GLOBAL scalar* const row = sums + tests.items[member + 1 + a] * SUMS_OF_ROW + TEAM_FIRST;
          FL_UNROLL
          for (int k = 0; k < CORNERS * PARTS; ++k)
            store_lanes(row + k * LEAF, FL_LOAD_LANES(row + k * LEAF) +
                                            (k % PARTS == 0 ? pair[a][k / PARTS].re : pair[a][k / PARTS].im));
        }
      }
      FL_BARRIER();
      for (int k = 0; k < TEAM_STEP && first + 4 * k < trial_end; ++k)
        for (int b = 0; b < CORNERS; ++b) {
          const int column = trials.items[first + 4 * k + 1 + b];
          for (int part = 0; column >= 0 && part < PARTS; ++part)
            for (int row = FL_LOCAL_ID(0); row < LEAF; row += TEAM_ITEMS)
              blocks.entries[(((int64)block * LEAF + column) * PARTS + part) * LEAF + row] +=
                  sums[row * SUMS_OF_ROW + (b * PARTS + part) * LEAF + k];
        }
      FL_BARRIER();
    }
  }
}
