// All pairs that are not near, a tile of PATCH x PATCH at a time. A work item keeps one trial triangle in
// registers and walks along the test patch. cpu/far_simd.cpp is the CPU's form. Needs FAR_POINTS, FAR_RULE,
// HAS_CURLS and RESIDENT_GROUPS.
//
// With linear functions, tiles share rows and columns, so the host launches one colour of test patches
// against one colour of trial patches. The test triangles form strips, in which a function keeps its corner
// from one triangle to the next; its row is added to the matrix when the fourth number of `test_functions`
// says that its run ends.

FL_KERNEL void FL_GROUP_LIMIT(PATCH, RESIDENT_GROUPS)
    far_tiles(FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* rule, int points,
              FL_GLOBAL const scalar* test_records, FL_GLOBAL const int* test_functions, int test_count,
              FL_GLOBAL const int* test_patches, int first_test_patch, FL_GLOBAL const scalar* trial_records,
              FL_GLOBAL const int* trial_functions, int trial_count, FL_GLOBAL const int* trial_patches,
              int first_trial_patch, FL_GLOBAL const int* patch_columns, FL_GLOBAL const int* columns,
              FL_GLOBAL const int* column_members, FL_GLOBAL const int* near_starts,
              FL_GLOBAL const int* near_tests, int is_upper, FL_GLOBAL scalar* matrix, int first_row,
              int column_count) {
  enum { PARTS = IS_COMPLEX ? 2 : 1, RECORD = RECORD_POINTS + 3 * FAR_POINTS };
#if CORNERS == 3
  FL_LOCAL scalar row_parts[2][PARTS][3 * PATCH];
  FL_LOCAL short members[3 * PATCH];
#endif
  const int item = FL_LOCAL_ID(0);
  const int trial_patch = trial_patches[first_trial_patch + FL_GROUP_ID(0)];
  const int test_patch = test_patches[first_test_patch + FL_GROUP_ID(1)];
  if (is_upper && test_patch > trial_patch) return;
  const int test_begin = test_patch * PATCH, test_end = min(test_begin + PATCH, test_count);
  const int is_present = trial_patch * PATCH + item < trial_count;
  const int j = min(trial_patch * PATCH + item, trial_count - 1);

  const scalar trial_rule[4 * FAR_POINTS] = {FAR_RULE};
  const Wave wave = load_wave(settings);
  FL_GLOBAL const scalar* const record = trial_records + (int64)j * RECORD;
  const Trial trial = load_trial(record);
  real trial_points[3 * FAR_POINTS];
  FL_UNROLL
  for (int k = 0; k < 3 * FAR_POINTS; ++k) trial_points[k] = record[RECORD_POINTS + k];

  const int near_end = near_starts[j + 1];
  int near_cursor = first_not_below(near_tests, near_starts[j], near_end, test_begin);
  int next_near = near_cursor < near_end ? near_tests[near_cursor] : -1;

  Value block[CORNERS][CORNERS];
  clear_block(block);
#if CORNERS == 3
  // `columns` has a function and the start of its members for each column that the patch touches.
  const int columns_begin = patch_columns[trial_patch], columns_end = patch_columns[trial_patch + 1];
  const int members_begin = columns[2 * columns_begin + 1], members_end = columns[2 * columns_end + 1];
  for (int k = item; k < members_end - members_begin; k += PATCH)
    members[k] = (short)column_members[members_begin + k];
  int side = 0;
#endif

  for (int i = test_begin; i < test_end; ++i) {
    const int is_near = i == next_near;
    if (is_near) next_near = ++near_cursor < near_end ? near_tests[near_cursor] : -1;
    const real keep = is_near || (is_upper && i > j) ? 0 : 1;
    add_far_pair(block, keep, test_records + (int64)i * RECORD, &trial, trial_points, FAR_POINTS, rule,
                 trial_rule, wave, HAS_CURLS);
#if CORNERS == 1
    FL_GLOBAL scalar* const entry = matrix + ((int64)(first_row + i) * column_count + j) * PARTS;
    if (is_present) entry[0] = block[0][0].re;
    if (is_present && IS_COMPLEX) entry[1] = block[0][0].im;
    clear_block(block);
#else
    for (int ending = test_functions[4 * i + 3]; ending != 0; ending &= ending - 1) {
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
      const int row = test_functions[4 * i + corner];
      for (int column = columns_begin + item; column < columns_end && row >= 0; column += PATCH) {
        Value sum = zero_value();
        const int last = columns[2 * column + 3] - members_begin;
        for (int k = columns[2 * column + 1] - members_begin; k < last; ++k)
          add_scaled(&sum, 1,
                     make_value(row_parts[side][0][members[k]], row_parts[side][PARTS - 1][members[k]]));
        FL_GLOBAL scalar* const entry =
            matrix + ((int64)(first_row + row) * column_count + columns[2 * column]) * PARTS;
        FL_ADD_TO(entry, sum.re);
        if (IS_COMPLEX) FL_ADD_TO(entry + 1, sum.im);
      }
      side = 1 - side;
    }
#endif
  }
}
