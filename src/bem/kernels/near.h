// The integrals of near pairs, one pair a work item.

/// Turns means into integrals, and stores them as CORNERS x CORNERS entries.
FL_INLINE void store_block(FL_GLOBAL scalar* blocks, int slot, const Moments* means, const Pair* pair,
                           FL_GLOBAL const scalar* test) {
  Value block[CORNERS][CORNERS];
  FL_UNROLL
  for (int k = 0; k < CORNERS * CORNERS; ++k) {
    const Value mean = means->of[k / CORNERS][k % CORNERS];
    block[k / CORNERS][k % CORNERS] = IS_MIXED ? mean : scaled(pair->green_factor.re, mean);
  }
  if (CORNERS == 3)
    add_curl_term(block, means->green, &pair->trial.coefficients, test + RECORD_CURLS, pair->trial.curls);
  const int parts = IS_COMPLEX ? 2 : 1;
  const scalar areas = test[RECORD_AREA] * lane(pair->trial.area, 0);
  FL_GLOBAL scalar* const entries = blocks + (int64)slot * CORNERS * CORNERS * parts;
  FL_UNROLL
  for (int k = 0; k < CORNERS * CORNERS; ++k) {
    entries[k * parts] = areas * sum_lanes(block[k / CORNERS][k % CORNERS].re);
    if (IS_COMPLEX) entries[k * parts + 1] = areas * sum_lanes(block[k / CORNERS][k % CORNERS].im);
  }
}

/// The smallest symmetric rule that suffices on a triangle, or RULE_COUNT.
FL_INLINE int rule_for(scalar radius, scalar other_radius, scalar distance,
                       FL_GLOBAL const scalar* settings) {
  int rule = 0;
  while (rule < RULE_COUNT &&
         (radius * settings[SETTING_REACHES + rule] + FL_CONSTANT(OTHER_RADIUS_SHARE) * other_radius >
              distance ||
          radius > settings[SETTING_LARGEST_RADII + rule]))
    ++rule;
  return rule;
}

/// Integrates those of the pairs from `first_pair` on that a symmetric rule serves, and queues the others by
/// the number of vertices they share, so that neighbouring work items of the next kernel do similar work.
FL_KERNEL void near_simple(FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* table,
                           FL_GLOBAL const int* index, FL_GLOBAL const scalar* test_records,
                           FL_GLOBAL const scalar* trial_records, int record_size, int trial_count,
                           FL_GLOBAL const int* near_starts, FL_GLOBAL const int* near_tests, int first_pair,
                           int pair_count, FL_GLOBAL int* queues, FL_GLOBAL int* counters,
                           FL_GLOBAL scalar* blocks) {
  if (FL_GLOBAL_ID(0) >= pair_count) return;
  const int slot = (int)FL_GLOBAL_ID(0);
  const int j = first_not_below(near_starts, 0, trial_count, first_pair + slot + 1) - 1;
  FL_GLOBAL const scalar* const test = test_records + (int64)near_tests[first_pair + slot] * record_size;
  FL_GLOBAL const scalar* const trial = trial_records + (int64)j * record_size;
  Pair pair;
  load_pair(&pair, test, trial, settings, table, index);
  const scalar distance =
      point_length(point_difference(corner_mean(pair.test_corners), corner_mean(pair.trial_corners)));
  const int x_rule = rule_for(test[RECORD_RADIUS], trial[RECORD_RADIUS], distance, settings);
  const int y_rule = rule_for(trial[RECORD_RADIUS], test[RECORD_RADIUS], distance, settings);
  if (x_rule == RULE_COUNT || y_rule == RULE_COUNT) {
    const int shared = find_contact(&pair).count;
    queues[shared * pair_count + take_ticket(counters + shared)] = slot;
    return;
  }
  const Face x = whole_triangle(pair.test_corners), y = whole_triangle(pair.trial_corners);
  const Cell cell = whole_cell();
  Moments moments, means;
  clear_moments(&moments);
  clear_moments(&means);
  add_cell(&moments, &pair, &x, &y, &cell, x_rule, y_rule);
  add_moments(&means, 1, &moments, x.weights, y.weights);
  store_block(blocks, slot, &means, &pair, test);
}

/// The means over a pair that shares `shared` vertices. False where the tolerance was missed.
FL_INLINE int integrate_hard_pair(Moments* means, Pair* pair, int shared, FL_GLOBAL const scalar* test,
                                  FL_GLOBAL const scalar* trial, FL_GLOBAL const scalar* settings) {
  const scalar span = test[RECORD_RADIUS] + trial[RECORD_RADIUS],
               size = smaller(test[RECORD_RADIUS], trial[RECORD_RADIUS]);
  const scalar trial_width = trial[RECORD_AREA] / trial[RECORD_RADIUS];
  const scalar width = smaller(test[RECORD_AREA] / test[RECORD_RADIUS], trial_width);
  const scalar smallest = smaller(size / 64, width / 8);
  // Where the trial triangle is narrow, the integrals along its edges would cancel to a few digits.
  const int may_use_edges = shared < 3 && 32 * trial_width > span;
  Demand demand = {settings[SETTING_CELL_TOLERANCE],
                   smallest * FL_CONSTANT(1e-6),
                   may_use_edges && shared == 0 ? size / 4 : smallest,
                   wave_magnitude(pair->wave),
                   pair->wave.decay,
                   CORNERS == 3,
                   may_use_edges,
                   0,
                   span};
  clear_moments(means);
  const int is_resolved = integrate_pair(means, pair, &demand, (int)settings[SETTING_HOMOGENEITY], 2 * span);
  if (is_resolved || !may_use_edges) return is_resolved;

  clear_moments(means);
  for (int power = 0; power < (CORNERS == 3 ? 2 : 1); ++power) demand.tolerance *= trial_width / span;
  demand.tolerance /= 16;  // the errors of cells along a weak singularity have one sign
  demand.smallest = smallest / 32;
  return integrate_by_edges(means, pair, &demand);
}

/// The second axis of the grid runs over the four queues.
FL_KERNEL void near_adaptive(FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* table,
                             FL_GLOBAL const int* index, FL_GLOBAL const scalar* test_records,
                             FL_GLOBAL const scalar* trial_records, int record_size, int trial_count,
                             FL_GLOBAL const int* near_starts, FL_GLOBAL const int* near_tests,
                             int first_pair, int pair_count, FL_GLOBAL int* queues, FL_GLOBAL int* counters,
                             FL_GLOBAL scalar* blocks) {
  const int queue = FL_GROUP_ID(1);
  if (FL_GLOBAL_ID(0) >= counters[queue]) return;
  const int slot = queues[(int64)queue * pair_count + FL_GLOBAL_ID(0)];
  const int j = first_not_below(near_starts, 0, trial_count, first_pair + slot + 1) - 1;
  FL_GLOBAL const scalar* const test = test_records + (int64)near_tests[first_pair + slot] * record_size;
  FL_GLOBAL const scalar* const trial = trial_records + (int64)j * record_size;
  Pair pair;
  load_pair(&pair, test, trial, settings, table, index);

  Moments means;
  if (!integrate_hard_pair(&means, &pair, queue, test, trial, settings) &&
      take_ticket(counters + COUNTER_UNRESOLVED) == 0)
    counters[COUNTER_UNRESOLVED_TRIAL] = j;
  store_block(blocks, slot, &means, &pair, test);
}

/// Adds the blocks to the matrix. A work item owns a column, and `function_corners` lists where its function
/// is 1, as 3 * triangle + corner. A pair of a triangle with itself counts half where the transpose will be
/// added.
FL_KERNEL void add_near_blocks(int column_count, FL_GLOBAL const int* function_starts,
                               FL_GLOBAL const int* function_corners, FL_GLOBAL const int* test_functions,
                               FL_GLOBAL const int* near_starts, FL_GLOBAL const int* near_tests,
                               int first_pair, int pair_count, int is_upper, FL_GLOBAL const scalar* blocks,
                               FL_GLOBAL scalar* matrix, int first_row) {
  const int64 column = FL_GLOBAL_ID(0);
  if (column >= column_count) return;
  const int parts = IS_COMPLEX ? 2 : 1;
  for (int use = function_starts[column]; use < function_starts[column + 1]; ++use) {
    const int j = function_corners[use] / 3, b = function_corners[use] % 3;
    const int begin = near_starts[j] > first_pair ? near_starts[j] : first_pair;
    for (int pair = begin; b < CORNERS && pair < near_starts[j + 1] && pair - first_pair < pair_count;
         ++pair) {
      const int i = near_tests[pair];
      const scalar share = is_upper && i == j ? FL_CONSTANT(0.5) : 1;
      // All loads come before the first addition, which the compiler must assume to change them.
      int rows[CORNERS];
      scalar values[CORNERS][2];
      FL_UNROLL
      for (int a = 0; a < CORNERS; ++a) {
        rows[a] = test_functions[4 * i + a];
        FL_UNROLL
        for (int part = 0; part < parts; ++part)
          values[a][part] =
              share * blocks[(((int64)(pair - first_pair) * CORNERS + a) * CORNERS + b) * parts + part];
      }
      FL_UNROLL
      for (int k = 0; k < CORNERS * parts; ++k)
        if (rows[k / parts] >= 0)
          FL_ADD_TO(
              matrix + ((int64)(first_row + rows[k / parts]) * column_count + column) * parts + k % parts,
              values[k / parts][k % parts]);
    }
  }
}
