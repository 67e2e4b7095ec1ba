// The integrand of a sum of V, K, K' and W on a pair of flat triangles.
// Needs CORNERS, 1 where both spaces are constant and else 3, and IS_MIXED. Without IS_MIXED only V and W
// occur, with real coefficients that can stay outside the integral.

typedef struct {
  Value single, dual, adjoint, hyper;  // of V, K, K' and W
} Coefficients;

FL_INLINE int has_hypersingular_term(FL_GLOBAL const scalar* settings) {
  return settings[SETTING_COEFFICIENTS + 6] != 0 || settings[SETTING_COEFFICIENTS + 7] != 0;
}

/// The factor of G: from V, and from the term of W in n_x . n_y.
FL_INLINE Value factor_of_green(const Coefficients* coefficients, real normals_dot, Wave wave) {
  Value factor = coefficients->single;
  if (CORNERS == 3) add_product(&factor, scaled(normals_dot, minus_k_squared(wave)), coefficients->hyper);
  return factor;
}

/// The normal distances are n_x . (x - y) and n_y . (x - y).
FL_INLINE Value integrand(Green green, Value green_factor, const Coefficients* coefficients,
                          real test_normal_distance, real trial_normal_distance) {
  if (!IS_MIXED) return green.value;
  Value slope_factor = scaled(test_normal_distance, coefficients->adjoint);
  add_scaled(&slope_factor, -trial_normal_distance, coefficients->dual);
  add_product(&green_factor, slope_factor, green.rate);
  return product(green_factor, green.value);
}

/// Adds the term of W in the surface curls. `green_integral` is that of G over the pair.
FL_INLINE void add_curl_term(Value block[CORNERS][CORNERS], Value green_integral,
                             const Coefficients* coefficients, FL_GLOBAL const scalar* test_curls,
                             const real* trial_curls) {
  const Value factor = IS_MIXED ? product(coefficients->hyper, green_integral)
                                : scaled(coefficients->hyper.re, green_integral);
  FL_UNROLL
  for (int a = 0; a < CORNERS; ++a) {
    FL_UNROLL
    for (int b = 0; b < CORNERS; ++b)
      add_scaled(&block[a][b],
                 test_curls[3 * a] * trial_curls[3 * b] + test_curls[3 * a + 1] * trial_curls[3 * b + 1] +
                     test_curls[3 * a + 2] * trial_curls[3 * b + 2],
                 factor);
  }
}

/// A trial triangle, or one in each lane.
typedef struct {
  real area, normal[3], curls[9];
  Coefficients coefficients;
} Trial;

/// `fields` are those of a record.
FL_INLINE Trial make_trial(const real* fields) {
  Trial trial;
  trial.area = fields[RECORD_AREA];
  FL_UNROLL
  for (int i = 0; i < 3; ++i) trial.normal[i] = fields[RECORD_NORMAL + i];
  FL_UNROLL
  for (int i = 0; i < 9; ++i) trial.curls[i] = fields[RECORD_CURLS + i];
  const real* const factors = fields + RECORD_COEFFICIENTS;
  trial.coefficients.single = make_value(factors[0], factors[1]);
  trial.coefficients.dual = make_value(factors[2], factors[3]);
  trial.coefficients.adjoint = make_value(factors[4], factors[5]);
  trial.coefficients.hyper = make_value(factors[6], factors[7]);
  return trial;
}

FL_INLINE Trial load_trial(FL_GLOBAL const scalar* record) {
  real fields[RECORD_RADIUS];
  FL_UNROLL
  for (int i = 0; i < RECORD_RADIUS; ++i) fields[i] = record[i];
  return make_trial(fields);
}

FL_INLINE real normals_dot(FL_GLOBAL const scalar* test, const Trial* trial) {
  return test[RECORD_NORMAL] * trial->normal[0] + test[RECORD_NORMAL + 1] * trial->normal[1] +
         test[RECORD_NORMAL + 2] * trial->normal[2];
}

FL_INLINE void clear_block(Value block[CORNERS][CORNERS]) {
  FL_UNROLL
  for (int a = 0; a < CORNERS; ++a) {
    FL_UNROLL
    for (int b = 0; b < CORNERS; ++b) block[a][b] = zero_value();
  }
}
