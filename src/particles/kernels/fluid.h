// A step of the fluid: a kick and a drift; after the sort the density and the stresses; and then the second
// kick.

/// Those that leave `limits` are lost, unless they stay within `outlets`. Those of other ranks go too. What
/// has gone stays so, until the host has counted it.
FL_KERNEL void drift_fluid(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, from),
                           FL_PARAMETER(ParticleArrays, to), FL_PARAMETER(Step, step),
                           FL_PARAMETER(Limits, limits), FL_PARAMETER(Limits, outlets)) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, from);
  FL_UNPACK(ParticleArrays, to);
  FL_UNPACK(Step, step);
  FL_UNPACK(Limits, limits);
  FL_UNPACK(Limits, outlets);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= from.count || from.keys[i] >= cell_count(&cells)) return;
  const Vec4 a = load_vec4(from.accelerations, from.stride, i);
  const Vec4 v = plus_scaled(load_vec4(from.motions, from.stride, i), step.duration / 2, a);
  Position own = moved_by(position_of(&cells, &from, i), step.duration, v);
  const int is_own = takes_particle(&cells, &step, i), is_buried = a.x == buried_mark();
  if (!is_own || is_buried || !is_within(&cells, &limits, own)) {
    to.keys[i] = cell_count(&cells) + (is_own && (is_buried || !is_within(&cells, &outlets, own)));
    return;
  }
  own = settled(&cells, own);
  to.keys[i] = key_of(&cells, own);
  store_vec4(to.places, from.stride, i, place_of(own));
  store_vec4(to.motions, from.stride, i, v);
  store_vec4(to.accelerations, from.stride, i, a);
}

/// Over the fluid around a particle.
typedef struct {
  Moments places;
  RealTensor velocities;
  Real4 pressures;  ///< with the diffusion as `w`
  Real4 gradient;   ///< of s r, and of s as `w`
} FluidSums;

FL_INLINE void sum_fluid(const Flow* flow, Position own, Run run, Vec4 v, Vec4 half_gravity, scalar half_step,
                         FluidSums* sums) {
  const Real4 u = difference(v, motions_in(&flow->fluid, run)),
              a = load_real4(flow->fluid.accelerations, flow->fluid.stride, run.at);
  const Real4 r = separation_before(separation(&flow->cells, own, &flow->fluid, run), half_step, u);
  const Real4 gradient = weighted(slope_at(&flow->physics, r) * a.w, r);
  add_moments(&sums->places, gradient, r);
  accumulate(&sums->gradient, 1, gradient);
  sums->gradient.w += gradient.w;
  accumulate(&sums->velocities.x, u.x, gradient);
  accumulate(&sums->velocities.y, u.y, gradient);
  if (!SPH_PLANAR) accumulate(&sums->velocities.z, u.z, gradient);
  accumulate(&sums->pressures, u.w, gradient);
  sums->pressures.w += gradient.w * density_step_to(half_gravity, u.w, a, r);
}

/// The continuity equation in the middle of the drift, and the gradients there.
FL_KERNEL void FL_GROUP_LIMIT(128, 6)
    find_stresses(FL_PARAMETER(Flow, flow), FL_PARAMETER(Step, step), FL_PARAMETER(Lists, lists),
                  FL_PARAMETER(Stresses, stresses)) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(Step, step);
  FL_UNPACK(Lists, lists);
  FL_UNPACK(Stresses, stresses);
  const int64 i = FL_GLOBAL_ID(0);
  const CellLayout* const cells = &flow.cells;
  if (i >= flow.fluid.count || flow.fluid.keys[i] >= cell_count(cells) || !takes_particle(cells, &step, i))
    return;
  const Physics* const physics = &flow.physics;
  const int stride = flow.fluid.stride;
  const scalar norm = physics->smoothing.slope_norm, half_step = step.duration / 2;
  const Position own = position_of(cells, &flow.fluid, i);
  const Vec4 v = load_vec4(flow.fluid.motions, stride, i), a = load_vec4(flow.fluid.accelerations, stride, i);
  const Vec4 half_gravity = plus_scaled(flow.gravity, FL_CONSTANT(-0.5), a);
  stresses.volumes[i] = a.w;
  FluidSums of_fluid = {
      {0, 0, 0, 0, 0, 0}, {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}}, {0, 0, 0, 0}, {0, 0, 0, 0}};
  WITH_EACH_LISTED(cells, own, &flow.fluid, &lists, i, listed_fluid,
                   sum_fluid(&flow, own, run, v, half_gravity, half_step, &of_fluid));
  const Tensor moments = total_moments(norm, of_fluid.places), inverse = least_squares_inverse(moments);
  const Tensor strain = {scaled(norm, total_of(of_fluid.velocities.x)),
                         scaled(norm, total_of(of_fluid.velocities.y)),
                         SPH_PLANAR ? vec4_of(0, 0, 0, 0) : scaled(norm, total_of(of_fluid.velocities.z))};
  const Tensor velocity_gradient = times_symmetric(strain, inverse);
  const Vec4 pressures = total_of(of_fluid.pressures);
  const Vec4 pressure_gradient = applied(inverse, scaled(norm, pressures));
  WallSums sums = {{0, 0, 0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, 0};
  const int is_near_fixed = is_near(&flow.fixed, flow.fluid.keys[i]),
            is_near_moving = is_near(&flow.moving, flow.fluid.keys[i]);
  if (is_near_fixed)
    WITH_EACH_LISTED(cells, own, &flow.fixed.particles, &lists, i, listed_fixed,
                     sum_wall(&flow, &flow.fixed.particles, 0, own, run, v, half_step, &sums));
  if (is_near_moving)
    WITH_EACH_LISTED(cells, own, &flow.moving.particles, &lists, i, listed_moving,
                     sum_wall(&flow, &flow.moving.particles, 1, own, run, v, half_step, &sums));
  stresses.overlaps[i] = sum_lanes(sums.overlap);
  Vec4 friction = {0, 0, 0, 0}, in_wall = pressure_gradient;
  Tensor wetted = moments;
  scalar of_wall = 0, wall_fraction = 0, wetness = mean_diagonal(moments);
  if ((is_near_fixed || is_near_moving) && sum_lanes(sums.gradient.w) > FL_CONSTANT(1e-9)) {
    const NearWall wall =
        near_wall_of(total_moments(norm, sums.moments), normed_total(norm, sums.gradient), moments);
    const Vec4 acceleration = normed_total(norm, sums.acceleration), slip = normed_total(norm, sums.slip);
    wetness = wall.wetness;
    wetted = combined(1, moments, wetness, wall.moments);
    wall_fraction = mean_diagonal(wall.moments);
    of_wall = divergence_in_wall(&wall, acceleration.w, velocity_gradient);
    in_wall = pressure_gradient_in_wall(&wall, v.w, pressure_gradient,
                                        plus_scaled(flow.gravity, -1 / wall.gradient.w, acceleration));
    in_wall.w = friction_of_wall(physics, wall_fraction, slip, step.duration);
    // A wall that grips also goes on with the viscous part of T.
    friction =
        plus_scaled(scaled(-in_wall.w, slip), -2 * physics->viscosities.laminar * slip.w / wall.gradient.w,
                    applied(transposed(velocity_gradient), wall.gradient));
  }

  const Tensor correction = gradient_correction(wetted);
  scalar divergence = contracted(correction, strain);
  // A wall does not pull, so to leave it stretches no fluid: that tension would have cost no work.
  divergence += smaller(of_wall, larger(v.w / (step.duration + FL_CONSTANT(1e-9)) - divergence, (scalar)0));
  const Vec4 gradient = total_of(of_fluid.gradient);
  const scalar softness =
      softness_of(correction, scaled(norm, gradient), gradient.w * physics->smoothing.crowding_norm,
                  physics->viscosities.bulk, step.duration);
  divergence *= softness;
  scalar rate =
      softness * physics->diffusion * norm * pressures.w - divergence - spray_relaxation_rate(v.w, wetness);
  if (opening_at(&flow, own) < 0)
    rate -= void_collapse_rate(v.w, pressure_gradient, flow.gravity, mean_diagonal(moments), wall_fraction);
  friction.w = v.w + step.duration * rate;
  const scalar pressure = stresses.pressures[i] = pressure_of(physics->viscosities, friction.w, divergence);
  const Tensor stress = stress_of(physics->viscosities, pressure, correction, velocity_gradient);
  store_vec4(stresses.x, stride, i, vec4_of(stress.x.x, stress.x.y, stress.x.z, v.x));
  store_vec4(stresses.y, stride, i, vec4_of(stress.y.x, stress.y.y, stress.y.z, v.y));
  if (!SPH_PLANAR) store_vec4(stresses.z, stride, i, vec4_of(stress.z.x, stress.z.y, stress.z.z, v.z));
  store_vec4(stresses.in_wall, stride, i, in_wall);
  store_vec4(step.own, stride, i, friction);
}

FL_INLINE RealTensor stresses_in(const Stresses* stresses, int stride, Run run) {
  const Real4 none = {0, 0, 0, 0};
  const RealTensor rows = {load_real4(stresses->x, stride, run.at), load_real4(stresses->y, stride, run.at),
                           SPH_PLANAR ? none : load_real4(stresses->z, stride, run.at)};
  return rows;
}

FL_INLINE Real4 velocities_in(RealTensor rows) {
  const Real4 v = {rows.x.w, rows.y.w, rows.z.w, 0};
  return v;
}

FL_INLINE void push_from_fluid(const Flow* flow, const Stresses* stresses, Position own, Run run, Vec4 v,
                               MomentumSums* sums, ShiftSums* shift) {
  const RealTensor other = stresses_in(stresses, flow->fluid.stride, run);
  const Real4 r = separation(&flow->cells, own, &flow->fluid, run), u = difference(v, velocities_in(other));
  const real slope = slope_at(&flow->physics, r), volume = load_real(stresses->volumes, run.at);
  add_push(sums, flow->physics.viscosities, other, u, r, slope * volume);
  if (!is_shifted(&flow->physics)) return;
  add_crowding(shift, flow->physics.shifting, r, slope, volume);
  shift->stir += slope * dot_of_lanes(u, u);
}

/// The host does not look at every step, so the mark of a blow-up stays.
FL_INLINE void note_cfl_speed(FL_GLOBAL float* noted, float speed) {
  if (*noted != blown_up_speed()) *noted = speed;
}

/// The momentum equation, the second kick and the shift.
FL_KERNEL void FL_GROUP_LIMIT(128, 6)
    accelerate_fluid(FL_PARAMETER(Flow, flow), FL_PARAMETER(Step, step), FL_PARAMETER(Lists, lists),
                     FL_PARAMETER(Stresses, stresses), FL_GLOBAL float* cfl_speeds) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(Step, step);
  FL_UNPACK(Lists, lists);
  FL_UNPACK(Stresses, stresses);
  const int64 i = FL_GLOBAL_ID(0);
  const CellLayout* const cells = &flow.cells;
  if (i >= flow.fluid.count) return;
  const int stride = flow.fluid.stride;
  if (flow.fluid.keys[i] >= cell_count(cells) || !takes_particle(cells, &step, i)) {
    note_cfl_speed(cfl_speeds + i, 0);
    store_vec4(step.own, stride, i, vec4_of(0, 0, 0, FL_CONSTANT(-1e9)));  // out of the reach of any meter
    return;
  }
  const Physics* const physics = &flow.physics;
  const scalar norm = physics->smoothing.slope_norm;
  const Position own = position_of(cells, &flow.fluid, i);
  Vec4 v = load_vec4(flow.fluid.motions, stride, i);
  MomentumSums sums = {{0, 0, 0, 0}, {0, 0, 0, 0}};
  ShiftSums shift = {{0, 0, 0, 0}, 0};
  WITH_EACH_LISTED(cells, own, &flow.fluid, &lists, i, listed_fluid,
                   push_from_fluid(&flow, &stresses, own, run, v, &sums, &shift));
  const Tensor stress = {load_vec4(stresses.x, stride, i), load_vec4(stresses.y, stride, i),
                         SPH_PLANAR ? vec4_of(0, 0, 0, 0) : load_vec4(stresses.z, stride, i)};
  const Vec4 friction = load_vec4(step.own, stride, i);
  Vec4 gradient = total_of(sums.gradient),
       push = plus_scaled(total_of(sums.push), 1, applied(stress, gradient));
  Vec4 a = plus_scaled(flow.gravity, 1, friction);
  const int is_near_fixed = is_near(&flow.fixed, flow.fluid.keys[i]),
            is_near_moving = is_near(&flow.moving, flow.fluid.keys[i]);
  const scalar overlap = stresses.overlaps[i];
  Vec4 of_walls = {0, 0, 0, 0};
  if (is_near_fixed || is_near_moving) {
    const Vec4 in_wall = load_vec4(stresses.in_wall, stride, i);
    const scalar pressure = stresses.pressures[i];
    WallPushes walls = {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}};
    if (is_near_fixed)
      WITH_EACH_LISTED(
          cells, own, &flow.fixed.particles, &lists, i, listed_fixed,
          push_from_wall(&flow, &flow.fixed.particles, own, run, pressure, overlap, in_wall, &walls, &shift));
    if (is_near_moving)
      WITH_EACH_LISTED(cells, own, &flow.moving.particles, &lists, i, listed_moving,
                       push_from_wall(&flow, &flow.moving.particles, own, run, pressure, overlap, in_wall,
                                      &walls, &shift));
    push = plus_scaled(push, 1, total_of(walls.push));
    of_walls = total_of(walls.gradient);
    gradient = plus_scaled(gradient, 1, of_walls);
    a = plus_scaled(a, 1, total_of(walls.contact));
  }
  a = plus_scaled(a, norm, push);
  Vec4 way = {0, 0, 0, 0};
  if (is_shifted(physics)) {
    way =
        scaled(step.duration, shift_velocity(normed_total(norm, shift.crowding), norm * sum_lanes(shift.stir),
                                             scaled(norm, gradient), scaled(norm, of_walls)));
  }
  v.w = friction.w;
  if (flow.side_count > 0) {
    a = plus_scaled(a, 1, pull_of_wave_zones(&flow, own, v));
    const int opening = opening_at(&flow, own);
    if (opening >= 0) {
      FL_GLOBAL const scalar* const side = flow.sides + opening * side_size;
      a = way = vec4_of(0, 0, 0, 0);
      v = plus_scaled(vec4_of(0, 0, 0, v.w), side[side_speed], unit_along((int)side[side_axis]));
    }
  }
  v = plus_scaled(v, step.duration / 2, a);
  v.w += dot_of(plus_scaled(flow.gravity, -1, a), way);  // the pressure where it is shifted to
  note_cfl_speed(cfl_speeds + i, cfl_speed_of(v, a));
  if (is_pressed_in(overlap)) a.x = buried_mark();
  store_vec3(flow.fluid.accelerations, stride, i, a);
  store_vec4(flow.fluid.motions, stride, i, v);
  store_vec4(step.own, stride, i, place_of(moved_by(own, 1, way)));
}
