// A pair of triangles, and its integrals between two faces. On the CPU the lanes run over quadrature points.

typedef struct {
  Point test_corners[3], trial_corners[3];
  Point test_normal, trial_normal;  // zero where the triangles coincide, so normal distances are exactly 0
  Trial trial;
  Value green_factor;
  Wave wave;
  SquareRules rules;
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
                         FL_GLOBAL const scalar* settings, SquareRules rules) {
  load_corners(pair->test_corners, test + RECORD_CORNERS, test + RECORD_CORNERS);
  load_corners(pair->trial_corners, trial + RECORD_CORNERS, test + RECORD_CORNERS);
  pair->test_normal = load_point(test + RECORD_NORMAL);
  pair->trial_normal = load_point(trial + RECORD_NORMAL);
  pair->trial = load_trial(trial);
  pair->wave = load_wave(settings);
  pair->green_factor =
      factor_of_green(&pair->trial.coefficients, normals_dot(test, &pair->trial), pair->wave);
  pair->rules = rules;
}

FL_INLINE void add_cell(Moments* moments, const Pair* pair, const Face* x, const Face* y, const Cell* cell,
                        int x_rule_index, int y_rule_index) {
  const SquareRule x_rule = square_rule(pair->rules, x_rule_index);
  const SquareRule y_rule = square_rule(pair->rules, y_rule_index);
  const Point apexes = point_difference(x->apex, y->apex);
  for (int q = 0; q < y_rule.count; q += FL_LANES) {
    const Nodes nodes = nodes_in(y_rule, q, cell, 2, y->dimension);
    const real from_x = apexes.x - nodes.s * y->along.x - nodes.st * y->across.x;
    const real from_y = apexes.y - nodes.s * y->along.y - nodes.st * y->across.y;
    const real from_z = apexes.z - nodes.s * y->along.z - nodes.st * y->across.z;
    const real test_normal_distance =
        from_x * pair->test_normal.x + from_y * pair->test_normal.y + from_z * pair->test_normal.z;
    Value inner[CORNERS], inner_green = zero_value();
    FL_UNROLL
    for (int a = 0; a < CORNERS; ++a) inner[a] = zero_value();
    for (int p = 0; p < x_rule.count; ++p) {
      const Node node = node_in(x_rule, p, cell, x->dimension);
      const Point offset = point_step(point_times(node.s, x->along), node.st, x->across);
      const Green green =
          green_at(length_squared(from_x + offset.x, from_y + offset.y, from_z + offset.z), pair->wave);
      const scalar trial_normal_distance = point_dot(point_step(apexes, 1, offset), pair->trial_normal);
      const Value value = integrand(green, pair->green_factor, &pair->trial.coefficients,
                                    test_normal_distance, trial_normal_distance);
      FL_UNROLL
      for (int a = 0; a < CORNERS; ++a)
        add_scaled(&inner[a], node.weight * (a == 0 ? 1 : a == 1 ? node.s : node.st), value);
      if (IS_MIXED && CORNERS == 3) add_scaled(&inner_green, node.weight, green.value);
    }
    const real weight = nodes.weight;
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
FL_FUNCTION int integrate_faces(Moments* result, const Pair* pair, Face x, Face y, const Criteria* criteria) {
  Moments moments;
  clear_moments(&moments);
  Walk walk;
  start_walk(&walk);
  // The least size bounds the work along lines and areas. Toward a point few cells are needed, so the first
  // ones may go deeper.
  Criteria current = *criteria;
  if (!criteria->gives_up) current.smallest /= 64;
  int is_resolved = 1, leaves = 0;
  do {
    int orders[4];
    if (++leaves == 4096) current.smallest = criteria->smallest;
    is_resolved &= enter_leaf(&walk, &x, &y, &current, orders);
    if (criteria->gives_up && (!is_resolved || leaves > criteria->gives_up)) return 0;
    const Cell cell = walk.cell;
    add_cell(&moments, pair, &x, &y, &cell, tensor_rule(orders[0], orders[1]),
             tensor_rule(orders[2], orders[3]));
  } while (leave_cell(&walk));
  *result = moments;
  return is_resolved;
}

FL_INLINE scalar component(Point point, int axis) {
  return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
}

/// Adds moments to `sum` as integrals against the linear functions. `x_weights` and `y_weights` give the
/// barycentric coordinates as combinations of (1, s, s t).
FL_INLINE void add_moments(Moments* sum, scalar factor, const Moments* moments, const Point x_weights[3],
                           const Point y_weights[3]) {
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
      for (int k = 0; k < CORNERS; ++k)
        add_scaled(&partial, factor * component(x_weights[k], a), moments->of[k][l]);
      FL_UNROLL
      for (int b = 0; b < CORNERS; ++b) add_scaled(&sum->of[a][b], component(y_weights[l], b), partial);
    }
  }
}
