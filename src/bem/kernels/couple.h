// The field of the skeletons of far trial clusters at those of the test clusters. Nothing is stored: the
// Green's function is sooner computed than fetched. Needs VECTORS.

/// A task is a test cluster and the first of LEAF sources of its skeleton. `settings` has the factor of the
/// result as its first coefficient.
FL_KERNEL void couple_skeletons(FL_GLOBAL const scalar* settings, FL_GLOBAL const int* tasks,
                                FL_PARAMETER(IndexLists, far), FL_PARAMETER(SkeletonTable, test),
                                FL_PARAMETER(SkeletonTable, trial), FL_GLOBAL const scalar* strengths,
                                FL_GLOBAL scalar* fields) {
  FL_UNPACK(IndexLists, far);
  FL_UNPACK(SkeletonTable, test);
  FL_UNPACK(SkeletonTable, trial);
  const int cluster = tasks[2 * FL_GROUP_ID(0)], first = tasks[2 * FL_GROUP_ID(0) + 1];
  const int start = test.ranges[2 * cluster], rank = test.ranges[2 * cluster + 1];
  const Wave wave = load_wave(settings);
  for (int k = first + TEAM_FIRST; k < first + LEAF && k < rank; k += TEAM_STEP) {
    const EquivalentSource own = load_source_lanes(test.sources.fields + start + k, test.sources.stride);
    Value sums[VECTORS];
    FL_UNROLL
    for (int v = 0; v < VECTORS; ++v) sums[v] = zero_value();
    for (int pair = far.starts[cluster]; pair < far.starts[cluster + 1]; ++pair) {
      const int other = far.items[pair];
      const Point shift = exact_difference(test.centers + 6 * cluster, 3, trial.centers + 6 * other, 3);
      EquivalentSource x = own;
      x.position[0] += shift.x;
      x.position[1] += shift.y;
      x.position[2] += shift.z;
      const int begin = trial.ranges[2 * other], end = begin + trial.ranges[2 * other + 1];
      FL_UNROLL_SOURCES
      for (int64 source = begin; source < end; ++source) {
        const EquivalentSource y = load_source(trial.sources.fields + source, trial.sources.stride);
        const Value entry = between_sources(&x, &y, wave);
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
