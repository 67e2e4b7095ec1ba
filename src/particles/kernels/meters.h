// What is measured of the fluid.

FL_KERNEL void sample_points(int count, scalar gx, scalar gy, scalar gz, SPH_TABLES,
                             FL_GLOBAL const scalar* points, FL_GLOBAL const unsigned* keys,
                             FL_GLOBAL const int* starts, FL_GLOBAL const scalar* places,
                             FL_GLOBAL const scalar* motions, FL_GLOBAL const int* wall_starts,
                             FL_GLOBAL const scalar* wall_places, FL_GLOBAL scalar* samples) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const Spot own = spot_of(
      layout, quad_of(points[4 * i], points[4 * i + 1], points[4 * i + 2], points[4 * i + 3]), keys[i]);
  FL_GLOBAL scalar* const sample = samples + sample_size * i;
  if (zone_of(layout, keys[i]) > zone_rim) {
    for (int n = 0; n < sample_size; ++n) sample[n] = 0;
    return;
  }
  Quad mean;
  sample[sample_fluid] =
      average_fluid(layout, numbers, own, quad_of(gx, gy, gz, 0), starts, places, motions, &mean);
  sample[sample_excess] = mean.w;
  sample[sample_velocity] = mean.x, sample[sample_velocity + 1] = mean.y,
  sample[sample_velocity + 2] = mean.z;
  real walls = 0;
  FOR_EACH_NEIGHBOR(own, wall_starts)
  walls += weight_at(layout,
                     separation(own, run, numbers[number_cell], wall_places, layout[layout_wall_stride]).w);
  sample[sample_wall] = sum_lanes(walls) * numbers[number_weight_norm];
}

/// A group takes `run` particles for each of its items.
FL_KERNEL void survey_fluid(int count, int run, SPH_TABLES, FL_GLOBAL const unsigned* keys,
                            FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                            FL_GLOBAL scalar* surveys) {
  const int stride = layout[layout_fluid_stride];
  scalar survey[survey_size];
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n)
    survey[n] = n < survey_high ? FL_CONSTANT(1e30) : n < survey_places ? FL_CONSTANT(-1e30) : 0;
  for (int k = 0; k < run; ++k) {
    const int64 i = ((int64)FL_GROUP_ID(0) * run + k) * FL_GROUP_SIZE(0) + FL_LOCAL_ID(0);
    if (i >= count) break;
    if (zone_of(layout, keys[i]) > zone_rim) continue;
    const Spot own = spot_of(layout, load_quad(places, stride, i), keys[i]);
    const Quad v = load_quad(motions, stride, i);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const scalar at = coordinate_of(numbers, own, axis);
      survey[survey_low + axis] = smaller(survey[survey_low + axis], at);
      survey[survey_high + axis] = larger(survey[survey_high + axis], at);
      survey[survey_places + axis] += at;
    }
    const scalar squared = v.x * v.x + v.y * v.y + v.z * v.z;
    survey[survey_velocities] += v.x, survey[survey_velocities + 1] += v.y,
        survey[survey_velocities + 2] += v.z;
    survey[survey_squared_speeds] += squared;
    survey[survey_top_squared_speed] = larger(survey[survey_top_squared_speed], squared);
    survey[survey_compressions] += fabs(v.w);
  }
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n) surveys[FL_GLOBAL_ID(0) * survey_size + n] = survey[n];
}
