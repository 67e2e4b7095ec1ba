// All pairs that are not near, a tile of PATCH x PATCH at a time. A work item keeps one trial triangle in
// registers and walks along the test patch. cpu/far_simd.cpp is the CPU's form. Needs FAR_POINTS, FAR_RULE,
// HAS_CURLS and RESIDENT_GROUPS.
//
// With linear functions, tiles share rows and columns, so the host launches one colour of test patches
// against one colour of trial patches. The test triangles form strips, in which a function keeps its corner
// from one triangle to the next; its row is added to the matrix when the fourth number of `functions`
// says that its run ends.

FL_KERNEL void FL_GROUP_LIMIT(PATCH, RESIDENT_GROUPS)
    far_tiles(FL_PARAMETER(TrianglePairs, pairs), FL_PARAMETER(Patches, tests), FL_PARAMETER(Patches, trials),
              FL_PARAMETER(PatchColumns, touched), FL_PARAMETER(MatrixRows, matrix)) {
  FL_UNPACK(TrianglePairs, pairs);
  FL_UNPACK(Patches, tests);
  FL_UNPACK(Patches, trials);
  FL_UNPACK(PatchColumns, touched);
  FL_UNPACK(MatrixRows, matrix);
  enum { PARTS = IS_COMPLEX ? 2 : 1, RECORD = RECORD_POINTS + 3 * FAR_POINTS };
#if CORNERS == 3
  FL_LOCAL scalar row_parts[2][PARTS][3 * PATCH];
  FL_LOCAL short members[3 * PATCH];
#endif
  const int item = FL_LOCAL_ID(0);
  const int trial_patch = trials.numbers[trials.first + FL_GROUP_ID(0)];
  const int test_patch = tests.numbers[tests.first + FL_GROUP_ID(1)];
  if (pairs.is_upper && test_patch > trial_patch) return;
  const int test_begin = test_patch * PATCH, test_end = min(test_begin + PATCH, pairs.test_count);
  const int is_present = trial_patch * PATCH + item < pairs.trial_count;
  const int j = min(trial_patch * PATCH + item, pairs.trial_count - 1);

  const scalar trial_rule[4 * FAR_POINTS] = {FAR_RULE};
  const Wave wave = load_wave(pairs.settings);
  FL_GLOBAL const scalar* const record = pairs.trial_records + (int64)j * RECORD;
  const Trial trial = load_trial(record);
  real trial_points[3 * FAR_POINTS];
  FL_UNROLL
  for (int k = 0; k < 3 * FAR_POINTS; ++k) trial_points[k] = record[RECORD_POINTS + k];

  const int near_end = pairs.near.starts[j + 1];
  int near_cursor = first_not_below(pairs.near.items, pairs.near.starts[j], near_end, test_begin);
  int next_near = near_cursor < near_end ? pairs.near.items[near_cursor] : -1;

  Value block[CORNERS][CORNERS];
  clear_block(block);
#if CORNERS == 3
  const int columns_begin = touched.starts[trial_patch], columns_end = touched.starts[trial_patch + 1];
  const int members_begin = touched.columns[2 * columns_begin + 1],
            members_end = touched.columns[2 * columns_end + 1];
  for (int k = item; k < members_end - members_begin; k += PATCH)
    members[k] = (short)touched.members[members_begin + k];
  int side = 0;
#endif

  for (int i = test_begin; i < test_end; ++i) {
    const int is_near = i == next_near;
    if (is_near) next_near = ++near_cursor < near_end ? pairs.near.items[near_cursor] : -1;
    const real keep = is_near || (pairs.is_upper && i > j) ? 0 : 1;
    add_far_pair(block, keep, pairs.test_records + (int64)i * RECORD, &trial, trial_points, FAR_POINTS,
                 pairs.far_rule, trial_rule, wave, HAS_CURLS);
#if CORNERS == 1
    FL_GLOBAL scalar* const entry =
        matrix.entries + ((int64)(matrix.first_row + i) * matrix.columns + j) * PARTS;
    if (is_present) entry[0] = block[0][0].re;
    if (is_present && IS_COMPLEX) entry[1] = block[0][0].im;
    clear_block(block);
#else
    for (int ending = tests.functions[4 * i + 3]; ending != 0; ending &= ending - 1) {
      const int corner = (ending & 1) ? 0 : (ending & 2) ? 1 : 2;
      FL_UNROLL
      for (int a = 0; a < 3; ++a) {
        if (a != corner) continue;
        FL_UNROLL
        for (int b = 0; b < 3; ++b) {
          row_parts[side][0][b * PATCH + item] = block[a][b].re;
          if (IS_COMPLEX) row_parts[side][PARTS - 1][b * PATCH + item] = block[a][b].im;
          block[a][b] = zero_value();
        }
      }
      FL_BARRIER();
      const int row = tests.functions[4 * i + corner];
      for (int column = columns_begin + item; column < columns_end && row >= 0; column += PATCH) {
        Value sum = zero_value();
        const int last = touched.columns[2 * column + 3] - members_begin;
        for (int k = touched.columns[2 * column + 1] - members_begin; k < last; ++k)
          add_scaled(&sum, 1,
                     make_value(row_parts[side][0][members[k]], row_parts[side][PARTS - 1][members[k]]));
        FL_GLOBAL scalar* const entry =
            matrix.entries +
            ((int64)(matrix.first_row + row) * matrix.columns + touched.columns[2 * column]) * PARTS;
        FL_ADD_TO(entry, sum.re);
        if (IS_COMPLEX) FL_ADD_TO(entry + 1, sum.im);
      }
      side = 1 - side;
    }
#endif
  }
}
