// What is measured of the fluid.

/// The places of the points lie side by side.
FL_KERNEL void sample_points(FL_PARAMETER(Flow, flow), int count, FL_GLOBAL const scalar* places,
                             FL_GLOBAL const unsigned* keys, FL_GLOBAL scalar* samples) {
  FL_UNPACK(Flow, flow);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const Position own = position_at(&flow.cells, read_vec4(places + 4 * i), keys[i]);
  FL_GLOBAL scalar* const sample = samples + sample_size * i;
  if (zone_of(&flow.cells, keys[i]) > zone_boundary) {
    for (int n = 0; n < sample_size; ++n) sample[n] = 0;
    return;
  }
  Vec4 mean;
  sample[sample_fluid] = average_fluid(&flow, own, flow.gravity, &mean);
  write_vec4(sample + sample_velocity, 1, mean);
  real walls = 0;
  FOR_EACH_NEIGHBOR(&flow.cells, own, &flow.walls) {
    walls += weight_at(&flow.physics, separation(&flow.cells, own, &flow.walls, run));
  }
  sample[sample_wall] = sum_lanes(walls) * flow.physics.smoothing.weight_norm;
}

/// A group takes `run` particles for each of its items.
FL_KERNEL void survey_fluid(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, fluid), int run,
                            FL_GLOBAL scalar* surveys) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, fluid);
  scalar survey[survey_size];
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n)
    survey[n] = n < survey_high ? FL_CONSTANT(1e30) : n < survey_places ? FL_CONSTANT(-1e30) : 0;
  for (int k = 0; k < run; ++k) {
    const int64 i = ((int64)FL_GROUP_ID(0) * run + k) * FL_GROUP_SIZE(0) + FL_LOCAL_ID(0);
    if (i >= fluid.count) break;
    if (zone_of(&cells, fluid.keys[i]) > zone_boundary) continue;
    const Position own = position_of(&cells, &fluid, i);
    const Vec4 v = load_vec4(fluid.motions, fluid.stride, i);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const scalar at = coordinate_of(&cells, own, axis);
      survey[survey_low + axis] = smaller(survey[survey_low + axis], at);
      survey[survey_high + axis] = larger(survey[survey_high + axis], at);
      survey[survey_places + axis] += at;
      survey[survey_velocities + axis] += axis == 0 ? v.x : axis == 1 ? v.y : v.z;
    }
    survey[survey_squared_speeds] += dot_of(v, v);
    survey[survey_top_squared_speed] = larger(survey[survey_top_squared_speed], dot_of(v, v));
    survey[survey_compressions] += fabs(v.w);
  }
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n) surveys[FL_GLOBAL_ID(0) * survey_size + n] = survey[n];
}
