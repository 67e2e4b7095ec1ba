// The integrals of near pairs, one pair a work item. On the CPU the lanes run over quadrature points.
//
// Touching pairs take the transformations of Sauter and Schwab (Boundary Element Methods, chapter 5). In each of
// their regions x = xi * a + (1 - xi) * m and y = xi * b + (1 - xi) * m, where m runs over the shared vertex, edge
// or triangle, and a and b over two faces that do not touch. As x - y = xi * (a - b), the integral over m is exact,
// that over xi is smooth, and what depends on the triangles' shapes is left to the adaptive cells.

typedef struct {
  Point test_corners[3], trial_corners[3];
  Point test_normal, trial_normal;  // zero where the triangles coincide, so that heights vanish exactly
  Trial trial;
  Value green_factor;
  Wave wave;
  FL_GLOBAL const scalar* table;
  FL_GLOBAL const int* index;
} Pair;

/// Integrals of the integrand times (1, s, s t) of each face, and of G alone.
typedef struct {
  Value of[CORNERS][CORNERS], green;
} Moments;

FL_INLINE void clear_moments(Moments* moments) {
  clear_block(moments->of);
  moments->green = zero_value();
}

FL_INLINE void load_pair(Pair* pair, FL_GLOBAL const scalar* test, FL_GLOBAL const scalar* trial,
                         FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* table, FL_GLOBAL const int* index) {
  load_corners(pair->test_corners, test + RECORD_CORNERS, test + RECORD_CORNERS);
  load_corners(pair->trial_corners, trial + RECORD_CORNERS, test + RECORD_CORNERS);
  pair->test_normal = load_point(test + RECORD_NORMAL);
  pair->trial_normal = load_point(trial + RECORD_NORMAL);
  pair->trial = load_trial(trial);
  pair->wave = load_wave(settings);
  pair->green_factor = factor_of_green(&pair->trial.coefficients, normals_dot(test, &pair->trial), pair->wave);
  pair->table = table;
  pair->index = index;
}

FL_INLINE void add_cell(Moments* moments, const Pair* pair, const Face* x, const Face* y, const Cell* cell,
                        int x_rule_index, int y_rule_index) {
  const SquareRule x_rule = square_rule(pair->table, pair->index, x_rule_index);
  const SquareRule y_rule = square_rule(pair->table, pair->index, y_rule_index);
  const Point apexes = point_difference(x->apex, y->apex);
  const scalar x_size = cell->width[0] * cell->width[1];
  for (int q = 0; q < y_rule.count; q += FL_LANES) {
    const Nodes nodes = nodes_in(y_rule, q, cell, 2, y->dimension);
    const real from_x = apexes.x - nodes.s * y->along.x - nodes.st * y->across.x;
    const real from_y = apexes.y - nodes.s * y->along.y - nodes.st * y->across.y;
    const real from_z = apexes.z - nodes.s * y->along.z - nodes.st * y->across.z;
    const real test_height = from_x * pair->test_normal.x + from_y * pair->test_normal.y + from_z * pair->test_normal.z;
    Value inner[CORNERS], inner_green = zero_value();
    FL_UNROLL
    for (int a = 0; a < CORNERS; ++a) inner[a] = zero_value();
    for (int p = 0; p < x_rule.count; ++p) {
      const scalar s = cell->low[0] + cell->width[0] * x_rule.s[p];
      const scalar st = s * (cell->low[1] + cell->width[1] * x_rule.s[x_rule.padded + p]);
      const scalar weight = x_rule.s[2 * x_rule.padded + p] * (x->dimension == 2 ? 2 * s : 1);
      const Point offset = point_step(point_times(s, x->along), st, x->across);
      const Green green = green_at(length_squared(from_x + offset.x, from_y + offset.y, from_z + offset.z), pair->wave);
      const scalar trial_height = point_dot(point_step(apexes, 1, offset), pair->trial_normal);
      const Value value = integrand(green, pair->green_factor, &pair->trial.coefficients, test_height, trial_height);
      FL_UNROLL
      for (int a = 0; a < CORNERS; ++a) add_scaled(&inner[a], a == 0 ? weight : a == 1 ? weight * s : weight * st, value);
      if (IS_MIXED && CORNERS == 3) add_scaled(&inner_green, weight, green.value);
    }
    const real weight = x_size * nodes.weight;
    FL_UNROLL
    for (int b = 0; b < CORNERS; ++b) {
      const real factor = b == 0 ? weight : b == 1 ? weight * nodes.s : weight * nodes.st;
      FL_UNROLL
      for (int a = 0; a < CORNERS; ++a) add_scaled(&moments->of[a][b], factor, inner[a]);
    }
    if (CORNERS == 3) add_scaled(&moments->green, weight, IS_MIXED ? inner_green : inner[0]);
  }
}

/// False where some cell missed the tolerance.
FL_FUNCTION int integrate_faces(Moments* result, const Pair* pair, Face x, Face y, const Demand* demand) {
  Moments moments;
  clear_moments(&moments);
  Walk walk;
  start_walk(&walk);
  int is_resolved = 1;
  do {
    int orders[4];
    is_resolved &= enter_leaf(&walk, &x, &y, demand, orders);
    const Cell cell = walk.cell;
    add_cell(&moments, pair, &x, &y, &cell, tensor_rule(orders[0], orders[1]), tensor_rule(orders[2], orders[3]));
  } while (leave_cell(&walk));
  *result = moments;
  return is_resolved;
}

FL_INLINE scalar component(Point point, int axis) { return axis == 0 ? point.x : axis == 1 ? point.y : point.z; }

/// Adds moments to `sum` as integrals against the linear functions. `x_weights` and `y_weights` give the
/// barycentric coordinates as combinations of (1, s, s t).
FL_INLINE void add_moments(Moments* sum, scalar factor, const Moments* moments, const Point x_weights[3], const Point y_weights[3]) {
  add_scaled(&sum->green, factor, moments->green);
  if (CORNERS == 1) {
    add_scaled(&sum->of[0][0], factor, moments->of[0][0]);
    return;
  }
  FL_UNROLL
  for (int a = 0; a < CORNERS; ++a) {
    FL_UNROLL
    for (int l = 0; l < CORNERS; ++l) {
      Value partial = zero_value();
      FL_UNROLL
      for (int k = 0; k < CORNERS; ++k) add_scaled(&partial, factor * component(x_weights[k], a), moments->of[k][l]);
      FL_UNROLL
      for (int b = 0; b < CORNERS; ++b) add_scaled(&sum->of[a][b], component(y_weights[l], b), partial);
    }
  }
}

/// The corners that two triangles share.
typedef struct {
  int count;
  int test[3], trial[3];  // the shared corners in matching order, then the others
} Contact;

FL_INLINE Contact find_contact(const Pair* pair) {
  Contact contact = {0, {0, 0, 0}, {0, 0, 0}};
  int test_mask = 0, trial_mask = 0;
  for (int a = 0; a < 3; ++a)
    for (int b = 0; b < 3; ++b) {
      const Point x = pair->test_corners[a], y = pair->trial_corners[b];
      if (x.x != y.x || x.y != y.y || x.z != y.z || (test_mask >> a & 1) || (trial_mask >> b & 1)) continue;
      contact.test[contact.count] = a;
      contact.trial[contact.count++] = b;
      test_mask |= 1 << a;
      trial_mask |= 1 << b;
    }
  for (int corner = 0, a = contact.count, b = contact.count; corner < 3; ++corner) {
    if (!(test_mask >> corner & 1)) contact.test[a++] = corner;
    if (!(trial_mask >> corner & 1)) contact.trial[b++] = corner;
  }
  return contact;
}

/// One face of a region, as a mask of corners. Regions come in pairs with the two triangles exchanged.
FL_INLINE int region_face(int shared, int region, int is_trial, const int order[3]) {
  const int is_first = region % 2 == is_trial, kind = region / 2;
  int positions = 7;  // in `order`
  if (shared == 1) positions = is_first ? 6 : 7;
  if (shared == 2) positions = kind == 0 ? (is_first ? 6 : 5) : (is_first ? 7 : 4);
  if (shared == 3) positions = is_first ? 1 << kind : 7 - (1 << kind);
  return (positions & 1) << order[0] | (positions >> 1 & 1) << order[1] | (positions >> 2 & 1) << order[2];
}

/// The weights of a face that is pulled toward the middle of the shared corners.
FL_INLINE void pull_weights(Point pulled[3], const Face* face, scalar xi, int shared, const int order[3]) {
  FL_UNROLL
  for (int k = 0; k < 3; ++k) pulled[k] = point_times(xi, face->weights[k]);
  for (int k = 0; k < shared; ++k) pulled[0] = point_step(pulled[0], (1 - xi) / (scalar)shared, unit_weight(order[k]));
}

/// Adds one part of one region, integrated over xi. `spread` collects the factor of the covariance of m.
FL_FUNCTION int add_region(Moments* sum, Value* spread, const Pair* pair, const Contact* contact, const Face* x,
                           const Face* y, scalar share, const Demand* demand, int homogeneity, scalar diameter) {
  // The integrand in xi is a polynomial times exp(i k xi |a - b|). Separate triangles have xi = 1 alone.
  const int shared = contact->count;
  const int panels = shared == 0 ? 1 : 1 + (int)(demand->wavenumber * diameter / 6);
  const scalar phase = demand->wavenumber * diameter / (scalar)(4 * panels);
  int degree = CORNERS == 3 ? 4 : 2;
  scalar error = phase / 10;
  for (int term = 2; error > demand->tolerance && degree < 2 * MAX_ORDER - 1; ++term, ++degree) error *= phase / (scalar)term;
  const SquareRule rule = square_rule(pair->table, pair->index, tensor_rule(shared == 0 ? 1 : degree / 2 + 1, 1));

  Moments moments;
  clear_moments(&moments);
  int is_resolved = 1;
  for (int k = 0; k < panels * rule.count; ++k) {
    const int panel = k / rule.count, node = k % rule.count;
    const scalar xi = shared == 0 ? 1 : ((scalar)panel + rule.s[node]) / (scalar)panels;
    scalar factor = share * rule.s[2 * rule.padded + node] / (scalar)panels;
    for (int power = 0; power < 3; ++power) factor *= power + 1 < shared ? 1 - xi : power < homogeneity + shared - 1 ? 1 : xi;
    if (homogeneity == 0 || k == 0) {
      const scalar scale = homogeneity == 0 ? xi : 1;
      Demand shrunk = *demand;
      shrunk.smallest *= scale;
      is_resolved &= integrate_faces(&moments, pair, shrunk_face(*x, scale), shrunk_face(*y, scale), &shrunk);
    }
    Point x_weights[3], y_weights[3];
    pull_weights(x_weights, x, xi, shared, contact->test);
    pull_weights(y_weights, y, xi, shared, contact->trial);
    add_moments(sum, factor, &moments, x_weights, y_weights);
    add_scaled(spread, factor * (1 - xi) * (1 - xi), moments.of[0][0]);
  }
  return is_resolved;
}

/// The means over the pair, with the linear functions in `sum->of`. False where the tolerance was missed.
FL_FUNCTION int integrate_pair(Moments* sum, Pair* pair, const Demand* demand, int homogeneity, scalar diameter) {
  const Contact contact = find_contact(pair);
  const int shared = contact.count;
  if (shared == 3) {
    pair->test_normal = pair->trial_normal = make_point(0, 0, 0);
    if (homogeneity == 2) return 1;
  }
  Value spread = zero_value();
  int is_resolved = 1;
  for (int region = 0; region < (shared == 0 ? 1 : 2 * shared); ++region) {
    const scalar share = shared == 0 ? 1 : shared == 2 && region < 2 ? 4 : 2;
    for (int x_part = 0; x_part < 2; ++x_part) {
      const Face x = face_part(pair->test_corners, region_face(shared, region, 0, contact.test), x_part);
      for (int y_part = 0; y_part < 2 && x.share > 0; ++y_part) {
        const Face y = face_part(pair->trial_corners, region_face(shared, region, 1, contact.trial), y_part);
        if (y.share > 0)
          is_resolved &= add_region(sum, &spread, pair, &contact, &x, &y, share * x.share * y.share, demand, homogeneity, diameter);
        if (y.share == 1) break;
      }
      if (x.share == 1) break;
    }
  }
  for (int k = 0; CORNERS == 3 && k < shared; ++k)
    for (int l = 0; l < shared; ++l) {
      const scalar covariance = (scalar)(k == l ? 2 : 1) / (scalar)(shared * (shared + 1)) - 1 / (scalar)(shared * shared);
      add_scaled(&sum->of[contact.test[k] % CORNERS][contact.trial[l] % CORNERS], covariance, spread);
    }
  return is_resolved;
}

/// Turns means into integrals, and stores them as CORNERS x CORNERS entries.
FL_INLINE void store_block(FL_GLOBAL scalar* blocks, int slot, const Moments* means, const Pair* pair, FL_GLOBAL const scalar* test) {
  Value block[CORNERS][CORNERS];
  FL_UNROLL
  for (int k = 0; k < CORNERS * CORNERS; ++k) {
    const Value mean = means->of[k / CORNERS][k % CORNERS];
    block[k / CORNERS][k % CORNERS] = IS_MIXED ? mean : scaled(pair->green_factor.re, mean);
  }
  if (CORNERS == 3) add_curl_term(block, means->green, &pair->trial.coefficients, test + RECORD_CURLS, pair->trial.curls);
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
FL_INLINE int rule_for(scalar radius, scalar other_radius, scalar distance, FL_GLOBAL const scalar* settings) {
  int rule = 0;
  while (rule < RULE_COUNT && (radius * settings[SETTING_REACHES + rule] + FL_CONSTANT(OTHER_RADIUS_SHARE) * other_radius > distance ||
                               radius > settings[SETTING_LARGEST_RADII + rule]))
    ++rule;
  return rule;
}

/// Integrates those of the pairs from `first_pair` on that a symmetric rule serves, and queues the others by the
/// number of vertices they share, so that neighbouring work items of the next kernel do similar work.
FL_KERNEL void near_simple(FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* table, FL_GLOBAL const int* index,
                           FL_GLOBAL const scalar* test_records, FL_GLOBAL const scalar* trial_records, int record_size,
                           int trial_count, FL_GLOBAL const int* near_starts, FL_GLOBAL const int* near_tests,
                           int first_pair, int pair_count, FL_GLOBAL int* queues, FL_GLOBAL int* counters,
                           FL_GLOBAL scalar* blocks) {
  if (FL_GLOBAL_ID(0) >= pair_count) return;
  const int slot = (int)FL_GLOBAL_ID(0);
  const int j = first_not_below(near_starts, 0, trial_count, first_pair + slot + 1) - 1;
  FL_GLOBAL const scalar* const test = test_records + (int64)near_tests[first_pair + slot] * record_size;
  FL_GLOBAL const scalar* const trial = trial_records + (int64)j * record_size;
  Pair pair;
  load_pair(&pair, test, trial, settings, table, index);
  const scalar distance = point_length(point_difference(corner_mean(pair.test_corners), corner_mean(pair.trial_corners)));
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

/// The second axis of the grid runs over the four queues.
FL_KERNEL void near_adaptive(FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* table, FL_GLOBAL const int* index,
                             FL_GLOBAL const scalar* test_records, FL_GLOBAL const scalar* trial_records, int record_size,
                             int trial_count, FL_GLOBAL const int* near_starts, FL_GLOBAL const int* near_tests,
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

  const scalar smallest = sqrt(smaller(test[RECORD_AREA], trial[RECORD_AREA])) / 64;
  const Demand demand = {settings[SETTING_CELL_TOLERANCE], smallest * FL_CONSTANT(1e-6), smallest, wave_magnitude(pair.wave), pair.wave.decay, CORNERS == 3};
  Moments means;
  clear_moments(&means);
  if (!integrate_pair(&means, &pair, &demand, (int)settings[SETTING_HOMOGENEITY], 2 * (test[RECORD_RADIUS] + trial[RECORD_RADIUS])) &&
      take_ticket(counters + COUNTER_UNRESOLVED) == 0)
    counters[COUNTER_UNRESOLVED_TRIAL] = j;
  store_block(blocks, slot, &means, &pair, test);
}

/// Adds the blocks to the matrix. A work item owns a column, and `function_corners` lists where its function is 1,
/// as 3 * triangle + corner. A pair of a triangle with itself counts half where the transpose will be added.
FL_KERNEL void add_near_blocks(int column_count, FL_GLOBAL const int* function_starts, FL_GLOBAL const int* function_corners,
                               FL_GLOBAL const int* test_functions, FL_GLOBAL const int* near_starts,
                               FL_GLOBAL const int* near_tests, int first_pair, int pair_count, int is_upper,
                               FL_GLOBAL const scalar* blocks, FL_GLOBAL scalar* matrix, int first_row) {
  const int64 column = FL_GLOBAL_ID(0);
  if (column >= column_count) return;
  const int parts = IS_COMPLEX ? 2 : 1;
  for (int k = function_starts[column]; k < function_starts[column + 1]; ++k) {
    const int j = function_corners[k] / 3, b = function_corners[k] % 3;
    const int begin = near_starts[j] > first_pair ? near_starts[j] : first_pair;
    for (int pair = begin; b < CORNERS && pair < near_starts[j + 1] && pair - first_pair < pair_count; ++pair) {
      const int i = near_tests[pair];
      const scalar share = is_upper && i == j ? FL_CONSTANT(0.5) : 1;
      for (int a = 0; a < CORNERS; ++a) {
        const int row = test_functions[4 * i + a];
        for (int part = 0; part < parts && row >= 0; ++part)
          FL_ADD_TO(matrix + ((int64)(first_row + row) * column_count + column) * parts + part,
                    share * blocks[(((int64)(pair - first_pair) * CORNERS + a) * CORNERS + b) * parts + part]);
      }
    }
  }
}
