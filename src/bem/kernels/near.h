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

FL_INLINE FL_GLOBAL const scalar* record_at(FL_GLOBAL const scalar* records, int far_points, int position) {
  return records + (int64)position * (RECORD_POINTS + 3 * far_points);
}

/// The smallest symmetric rule that suffices on a triangle, or RULE_COUNT.
FL_INLINE int rule_for(scalar radius, scalar other_radius, scalar distance,
                       FL_GLOBAL const scalar* settings) {
  int rule = 0;
  while (rule < RULE_COUNT &&
         (radius * settings[SETTING_REACHES + rule] + FL_CONSTANT(OTHER_RADIUS_FRACTION) * other_radius >
              distance ||
          radius > settings[SETTING_LARGEST_RADII + rule]))
    ++rule;
  return rule;
}

/// Integrates those pairs of the batch that a symmetric rule serves, and queues the others by
/// the number of vertices they share, so that neighbouring work items of the next kernel do similar work.
FL_KERNEL void near_simple(FL_PARAMETER(TrianglePairs, pairs), FL_PARAMETER(SquareRules, rules),
                           FL_PARAMETER(NearBatch, batch)) {
  FL_UNPACK(TrianglePairs, pairs);
  FL_UNPACK(SquareRules, rules);
  FL_UNPACK(NearBatch, batch);
  if (FL_GLOBAL_ID(0) >= batch.count) return;
  const int slot = (int)FL_GLOBAL_ID(0);
  const int j = first_not_below(pairs.near.starts, 0, pairs.trial_count, batch.first + slot + 1) - 1;
  FL_GLOBAL const scalar* const test =
      record_at(pairs.test_records, pairs.far_points, pairs.near.items[batch.first + slot]);
  FL_GLOBAL const scalar* const trial = record_at(pairs.trial_records, pairs.far_points, j);
  Pair pair;
  load_pair(&pair, test, trial, pairs.settings, rules);
  const scalar distance =
      point_length(point_difference(corner_mean(pair.test_corners), corner_mean(pair.trial_corners)));
  const int x_rule = rule_for(test[RECORD_RADIUS], trial[RECORD_RADIUS], distance, pairs.settings);
  const int y_rule = rule_for(trial[RECORD_RADIUS], test[RECORD_RADIUS], distance, pairs.settings);
  if (x_rule == RULE_COUNT || y_rule == RULE_COUNT) {
    const int shared = find_contact(&pair).count;
    batch.queues[shared * batch.count + take_ticket(batch.counters + shared)] = slot;
    return;
  }
  const Face x = whole_triangle(pair.test_corners), y = whole_triangle(pair.trial_corners);
  const Cell cell = whole_cell();
  Moments moments, means;
  clear_moments(&moments);
  clear_moments(&means);
  add_cell(&moments, &pair, &x, &y, &cell, x_rule, y_rule);
  add_moments(&means, 1, &moments, x.weights, y.weights);
  store_block(batch.integrals, slot, &means, &pair, test);
}

/// See closed_form.h. Its terms are as large as the span, and cancel to the `area` that takes it over that.
FL_INLINE int has_closed_form(const Pair* pair, scalar span, scalar area, scalar tolerance) {
  const scalar rounding = sizeof(scalar) == 8 ? FL_CONSTANT(1e-15) : FL_CONSTANT(2.5e-7);
  return CORNERS == 1 && !IS_COMPLEX && pair->wave.decay == 0 && tolerance * area > rounding * span * span;
}

/// The means over a pair that shares `shared` vertices. False where the tolerance was missed.
FL_INLINE int integrate_hard_pair(Moments* means, Pair* pair, int shared, FL_GLOBAL const scalar* test,
                                  FL_GLOBAL const scalar* trial, FL_GLOBAL const scalar* settings) {
  const scalar span = test[RECORD_RADIUS] + trial[RECORD_RADIUS],
               size = smaller(test[RECORD_RADIUS], trial[RECORD_RADIUS]);
  const scalar test_width = test[RECORD_AREA] / test[RECORD_RADIUS],
               trial_width = trial[RECORD_AREA] / trial[RECORD_RADIUS];
  const scalar smallest = smaller(size / 64, smaller(test_width, trial_width) / 8);
  const scalar tolerance = settings[SETTING_CELL_TOLERANCE];
  const int is_closed =
      has_closed_form(pair, span, (test_width > trial_width ? test : trial)[RECORD_AREA], tolerance);
  // Where the trial triangle is narrow, quadratures along its edges would cancel to a few digits.
  const int uses_edges = shared < 3 && (is_closed || 32 * trial_width > span);
  const int most_cells = is_closed ? 32 * shared : 1 << 30;  // that cost less than the edges
  Criteria criteria = {tolerance,
                       smallest * FL_CONSTANT(1e-6),
                       uses_edges && shared == 0 ? size / 4 : smallest,
                       wave_magnitude(pair->wave),
                       pair->wave.decay,
                       CORNERS == 3,
                       uses_edges ? most_cells : 0,
                       0,
                       span};
  clear_moments(means);
  if (!uses_edges || most_cells > 0) {
    const int is_resolved =
        integrate_pair(means, pair, &criteria, (int)settings[SETTING_HOMOGENEITY], 2 * span);
    if (is_resolved || !uses_edges) return is_resolved;
    clear_moments(means);
  }
  if (!is_closed) {
    for (int power = 0; power < (CORNERS == 3 ? 2 : 1); ++power) criteria.tolerance *= trial_width / span;
    criteria.tolerance /= 16;  // the errors of cells along a weak singularity have one sign
    criteria.smallest = smallest / 32;
  } else if (test_width > trial_width) {
    exchange_triangles(pair);
  }
  return integrate_by_edges(means, pair, &criteria, is_closed);
}

/// The second axis of the grid runs over the four queues.
FL_KERNEL void near_adaptive(FL_PARAMETER(TrianglePairs, pairs), FL_PARAMETER(SquareRules, rules),
                             FL_PARAMETER(NearBatch, batch)) {
  FL_UNPACK(TrianglePairs, pairs);
  FL_UNPACK(SquareRules, rules);
  FL_UNPACK(NearBatch, batch);
  const int queue = FL_GROUP_ID(1);
  if (FL_GLOBAL_ID(0) >= batch.counters[queue]) return;
  const int slot = batch.queues[(int64)queue * batch.count + FL_GLOBAL_ID(0)];
  const int j = first_not_below(pairs.near.starts, 0, pairs.trial_count, batch.first + slot + 1) - 1;
  FL_GLOBAL const scalar* const test =
      record_at(pairs.test_records, pairs.far_points, pairs.near.items[batch.first + slot]);
  FL_GLOBAL const scalar* const trial = record_at(pairs.trial_records, pairs.far_points, j);
  Pair pair;
  load_pair(&pair, test, trial, pairs.settings, rules);

  Moments means;
  if (!integrate_hard_pair(&means, &pair, queue, test, trial, pairs.settings) &&
      take_ticket(batch.counters + COUNTER_UNRESOLVED) == 0)
    batch.counters[COUNTER_UNRESOLVED_TRIAL] = j;
  store_block(batch.integrals, slot, &means, &pair, test);
}

/// Adds the blocks to the matrix. A work item owns a column, and `uses` lists where its function
/// is 1, as 3 * triangle + corner. A pair of a triangle with itself counts half where the transpose will be
/// added.
FL_KERNEL void add_near_blocks(FL_PARAMETER(TrianglePairs, pairs), FL_PARAMETER(NearBatch, batch),
                               FL_PARAMETER(IndexLists, uses), FL_GLOBAL const int* test_functions,
                               FL_PARAMETER(MatrixRows, matrix)) {
  FL_UNPACK(TrianglePairs, pairs);
  FL_UNPACK(NearBatch, batch);
  FL_UNPACK(IndexLists, uses);
  FL_UNPACK(MatrixRows, matrix);
  const int64 column = FL_GLOBAL_ID(0);
  if (column >= matrix.columns) return;
  const int parts = IS_COMPLEX ? 2 : 1;
  for (int use = uses.starts[column]; use < uses.starts[column + 1]; ++use) {
    const int j = uses.items[use] / 3, b = uses.items[use] % 3;
    const int begin = pairs.near.starts[j] > batch.first ? pairs.near.starts[j] : batch.first;
    for (int pair = begin; b < CORNERS && pair < pairs.near.starts[j + 1] && pair - batch.first < batch.count;
         ++pair) {
      const int i = pairs.near.items[pair];
      const scalar fraction = pairs.is_upper && i == j ? FL_CONSTANT(0.5) : 1;
      // All loads come before the first addition, which the compiler must assume to change them.
      int rows[CORNERS];
      scalar values[CORNERS][2];
      FL_UNROLL
      for (int a = 0; a < CORNERS; ++a) {
        rows[a] = test_functions[4 * i + a];
        FL_UNROLL
        for (int part = 0; part < parts; ++part)
          values[a][part] =
              fraction *
              batch.integrals[(((int64)(pair - batch.first) * CORNERS + a) * CORNERS + b) * parts + part];
      }
      FL_UNROLL
      for (int k = 0; k < CORNERS * parts; ++k)
        if (rows[k / parts] >= 0)
          FL_ADD_TO(matrix.entries +
                        ((int64)(matrix.first_row + rows[k / parts]) * matrix.columns + column) * parts +
                        k % parts,
                    values[k / parts][k % parts]);
    }
  }
}
