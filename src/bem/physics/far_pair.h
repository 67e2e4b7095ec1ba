// A pair of triangles with the same rule on both.
// Needs FL_UNROLL_TEST_POINTS and FL_UNROLL_TRIAL_POINTS, each a pragma or nothing.

/// A rule has four numbers a point: its weight times each barycentric coordinate, and its weight.
/// Adds `keep` (0 or 1) times the pair's integrals to `block`.
FL_INLINE void add_far_pair(Value block[CORNERS][CORNERS], real keep, FL_GLOBAL const scalar* test,
                            const Trial* trial, const real* trial_points, int points,
                            FL_GLOBAL const scalar* test_rule, const scalar* trial_rule, Wave wave,
                            int has_curls) {
  const int first_weight = CORNERS == 3 ? 0 : 3;
  const real areas = keep * trial->area * test[RECORD_AREA];
  const Value green_factor = factor_of_green(&trial->coefficients, normals_dot(test, trial), wave);
  const real outer_factor = IS_MIXED ? areas : areas * green_factor.re;
  Value green_integral = zero_value();
  FL_UNROLL_TEST_POINTS
  for (int p = 0; p < points; ++p) {
    FL_GLOBAL const scalar* const x = test + RECORD_POINTS + 3 * p;
    const real trial_normal_distance = (x[0] - trial_points[0]) * trial->normal[0] +
                                       (x[1] - trial_points[1]) * trial->normal[1] +
                                       (x[2] - trial_points[2]) * trial->normal[2];
    Value inner[CORNERS], inner_green = zero_value();
    FL_UNROLL
    for (int b = 0; b < CORNERS; ++b) inner[b] = zero_value();
    FL_UNROLL_TRIAL_POINTS
    for (int first = 0; first < points; first += FAR_POINT_STEP) {
      FL_UNROLL
      for (int step = 0; step < FAR_POINT_STEP; ++step) {
        const int q = first + step;
        const real dx = x[0] - trial_points[3 * q], dy = x[1] - trial_points[3 * q + 1],
                   dz = x[2] - trial_points[3 * q + 2];
        const Green green = green_at(length_squared(dx, dy, dz), wave);
        const real test_normal_distance =
            dx * test[RECORD_NORMAL] + dy * test[RECORD_NORMAL + 1] + dz * test[RECORD_NORMAL + 2];
        const Value value =
            integrand(green, green_factor, &trial->coefficients, test_normal_distance, trial_normal_distance);
        FL_UNROLL
        for (int b = 0; b < CORNERS; ++b) add_scaled(&inner[b], trial_rule[4 * q + first_weight + b], value);
        if (IS_MIXED) add_scaled(&inner_green, trial_rule[4 * q + 3], green.value);
      }
    }
    FL_UNROLL
    for (int a = 0; a < CORNERS; ++a) {
      const real weight = outer_factor * test_rule[4 * p + first_weight + a];
      FL_UNROLL
      for (int b = 0; b < CORNERS; ++b) add_scaled(&block[a][b], weight, inner[b]);
      if (!IS_MIXED && has_curls) add_scaled(&inner_green, FL_CONSTANT(1), inner[a]);
    }
    if (has_curls) add_scaled(&green_integral, test_rule[4 * p + 3], inner_green);
  }
  if (CORNERS == 3 && has_curls)
    add_curl_term(block, scaled(areas, green_integral), &trial->coefficients, test + RECORD_CURLS,
                  trial->curls);
}
