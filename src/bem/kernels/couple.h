// The field of the skeletons of far trial clusters at those of the test clusters. Nothing is stored: the
// Green's function is sooner computed than fetched. Needs VECTORS.

/// A task is a test cluster and the first of LEAF poles of its skeleton. A range is the start and the size of
/// a skeleton, among the poles and in a vector. Poles are relative to the centre of their cluster, which has
/// three coordinates and their remainders. `settings` has the factor of the result as its first coefficient.
FL_KERNEL void couple_skeletons(FL_GLOBAL const scalar* settings, FL_GLOBAL const int* tasks,
                                FL_GLOBAL const int* far_starts, FL_GLOBAL const int* far_clusters,
                                FL_GLOBAL const int* test_ranges, FL_GLOBAL const scalar* test_centers,
                                FL_GLOBAL const scalar* test_poles, int test_stride,
                                FL_GLOBAL const int* trial_ranges, FL_GLOBAL const scalar* trial_centers,
                                FL_GLOBAL const scalar* trial_poles, int trial_stride,
                                FL_GLOBAL const scalar* strengths, FL_GLOBAL scalar* fields) {
  const int cluster = tasks[2 * FL_GROUP_ID(0)], first = tasks[2 * FL_GROUP_ID(0) + 1];
  const int start = test_ranges[2 * cluster], rank = test_ranges[2 * cluster + 1];
  const Wave wave = load_wave(settings);
  for (int k = first + TEAM_FIRST; k < first + LEAF && k < rank; k += TEAM_STEP) {
    const Pole own = load_poles(test_poles + start + k, test_stride);
    Value sums[VECTORS];
    FL_UNROLL
    for (int v = 0; v < VECTORS; ++v) sums[v] = zero_value();
    for (int pair = far_starts[cluster]; pair < far_starts[cluster + 1]; ++pair) {
      const int other = far_clusters[pair];
      const Point shift = exact_difference(test_centers + 6 * cluster, 3, trial_centers + 6 * other, 3);
      Pole x = own;
      x.position[0] += shift.x;
      x.position[1] += shift.y;
      x.position[2] += shift.z;
      const int begin = trial_ranges[2 * other], end = begin + trial_ranges[2 * other + 1];
      FL_UNROLL_SOURCES
      for (int64 source = begin; source < end; ++source) {
        const Pole y = load_pole(trial_poles + source, trial_stride);
        const Value entry = between_poles(&x, &y, wave);
        FL_UNROLL
        for (int v = 0; v < VECTORS; ++v)
          add_product(&sums[v], load_value(strengths + (source * VECTORS + v) * PARTS, 1), entry);
      }
    }
    FL_UNROLL
    for (int v = 0; v < VECTORS; ++v)
      add_to_entries(fields + ((int64)(start + k) * VECTORS + v) * PARTS, VECTORS * PARTS, rank - k,
                     product(load_value(settings + SETTING_COEFFICIENTS, 1), sums[v]));
  }
}
