// What is measured of the fluid.

FL_INLINE scalar weight_of_walls(const Flow* flow, const WallSet* walls, Position own, unsigned key) {
  if (!is_near(walls, key)) return 0;
  real sum = 0;
  FOR_EACH_NEIGHBOR(&flow->cells, own, &walls->particles) {
    sum += volumes_in(&walls->particles, run) *
           weight_at(&flow->physics, separation(&flow->cells, own, &walls->particles, run));
  }
  return sum_lanes(sum);
}

/// Writes weighted sums, of which each rank has those over its own fluid. The places of the points lie side
/// by side.
FL_KERNEL void sample_points(FL_PARAMETER(Flow, flow), int count, FL_GLOBAL const scalar* places,
                             FL_GLOBAL const unsigned* keys, FL_GLOBAL scalar* samples) {
  FL_UNPACK(Flow, flow);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const Position own = position_at(&flow.cells, read_vec4(places + 4 * i), keys[i]);
  const int zone = zone_of(&flow.cells, keys[i]);
  Real4 sums = {0, 0, 0, 0};
  real weights = 0;
  if (zone <= zone_near) {
    FOR_EACH_NEIGHBOR(&flow.cells, own, &flow.fluid) {
      const Real4 r = separation(&flow.cells, own, &flow.fluid, run), other = motions_in(&flow.fluid, run);
      const real weight =
          flow.physics.smoothing.weight_norm * volumes_in(&flow.fluid, run) * weight_at(&flow.physics, r);
      weights += weight;
      accumulate(&sums, weight, other);
      sums.w += weight * carried_pressure(flow.gravity, other.w, r);
    }
  }
  FL_GLOBAL scalar* const sample = samples + sample_size * i;
  sample[sample_fluid] = sum_lanes(weights);
  write_vec4(sample + sample_velocity, 1, total_of(sums));
  sample[sample_wall] = zone > zone_boundary ? 0
                                             : flow.physics.smoothing.weight_norm *
                                                   (weight_of_walls(&flow, &flow.fixed, own, keys[i]) +
                                                    weight_of_walls(&flow, &flow.moving, own, keys[i]));
}

/// Of the fluid within `domain`. A group takes `run` particles for each of its items.
FL_KERNEL void survey_fluid(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, fluid),
                            FL_PARAMETER(Limits, domain), int run, FL_GLOBAL scalar* surveys) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, fluid);
  FL_UNPACK(Limits, domain);
  scalar survey[survey_size];
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n)
    survey[n] = n < survey_high ? FL_CONSTANT(1e30) : n < survey_places ? FL_CONSTANT(-1e30) : 0;
  for (int k = 0; k < run; ++k) {
    const int64 i = ((int64)FL_GROUP_ID(0) * run + k) * FL_GROUP_SIZE(0) + FL_LOCAL_ID(0);
    if (i >= fluid.count) break;
    if (zone_of(&cells, fluid.keys[i]) > zone_boundary) continue;
    const Position own = position_of(&cells, &fluid, i);
    if (!is_within(&cells, &domain, own)) continue;
    const Vec4 v = load_vec4(fluid.motions, fluid.stride, i);
    const scalar volume = load_vec4(fluid.accelerations, fluid.stride, i).w;
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const scalar at = coordinate_of(&cells, own, axis);
      survey[survey_low + axis] = smaller(survey[survey_low + axis], at);
      survey[survey_high + axis] = larger(survey[survey_high + axis], at);
      survey[survey_places + axis] += volume * at;
      survey[survey_velocities + axis] += volume * component_of(v, axis);
    }
    survey[survey_squared_speeds] += volume * dot_of(v, v);
    survey[survey_top_squared_speed] = larger(survey[survey_top_squared_speed], dot_of(v, v));
    survey[survey_compressions] += volume * fabs(v.w);
    survey[survey_volume] += volume;
  }
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n) surveys[FL_GLOBAL_ID(0) * survey_size + n] = survey[n];
}

/// Joins each `run` of `count` surveys into one.
FL_KERNEL void fold_surveys(int count, int run, FL_GLOBAL const scalar* surveys, FL_GLOBAL scalar* folded) {
  const int i = FL_GLOBAL_ID(0), n = i % survey_size, first = i / survey_size * run;
  if (first >= count) return;
  const int is_highest = (n >= survey_high && n < survey_places) || n == survey_top_squared_speed;
  scalar all = surveys[first * survey_size + n];
  for (int item = first + 1; item < first + run && item < count; ++item) {
    const scalar one = surveys[item * survey_size + n];
    all = n < survey_high ? smaller(all, one) : is_highest ? larger(all, one) : all + one;
  }
  folded[i] = all;
}
