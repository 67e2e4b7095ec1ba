// A step of the fluid: kick, drift with the density at the middle, and kick again.

/// The first kick, and the first half of the drift. Particles keep their cells.
FL_KERNEL void kick_fluid(FL_PARAMETER(ParticleArrays, fluid), scalar half_step,
                          FL_GLOBAL const scalar* accelerations) {
  FL_UNPACK(ParticleArrays, fluid);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= fluid.count) return;
  const Vec4 place = load_vec4(fluid.places, fluid.stride, i);
  const Vec4 v = plus_scaled(load_vec4(fluid.motions, fluid.stride, i), half_step,
                             load_vec4(accelerations, fluid.stride, i));
  store_vec4(fluid.motions, fluid.stride, i, v);
  store_vec4(fluid.places, fluid.stride, i, plus_scaled(place, half_step, v));
}

FL_INLINE int takes_particle(const Flow* flow, const HalfStep* part, int64 i) {
  return i < flow->fluid.count && (!is_split(&flow->cells) || part->zones[i] == part->zone);
}

/// The continuity equation, and the second half of the drift. The new places overwrite the accelerations.
FL_KERNEL void FL_GROUP_LIMIT(128, 8) drift_fluid(FL_PARAMETER(Flow, flow), FL_PARAMETER(HalfStep, part),
                                                  FL_PARAMETER(Limits, limits), scalar top_speed) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(HalfStep, part);
  FL_UNPACK(Limits, limits);
  const int64 i = FL_GLOBAL_ID(0);
  if (!takes_particle(&flow, &part, i)) return;
  const CellLayout* const cells = &flow.cells;
  const Physics* const physics = &flow.physics;
  const int stride = flow.fluid.stride;
  Position own = position_of(cells, &flow.fluid, i);
  Vec4 v = load_vec4(flow.fluid.motions, stride, i);
  real rate = 0;
  Real4 crowding = {0, 0, 0, 0};  // with the divergence of the position as `w`
  FOR_EACH_NEIGHBOR(cells, own, &flow.fluid) {
    const Real4 r = separation(cells, own, &flow.fluid, run), other = motions_in(&flow.fluid, run);
    const real slope = slope_at(physics, r, quick_inverse_sqrt(r.w));
    rate += slope * compression_with_diffusion(physics->diffusion, flow.gravity, v, other, r);
    if (!is_shifted(physics)) continue;
    accumulate(&crowding, crowding_by(physics->shifting, weight_at(physics, r), slope), r);
    crowding.w += slope * r.w;
  }
  const int is_near_wall = flow.near_wall[flow.fluid.keys[i] >> flag_shift];
  if (is_near_wall) {
    FOR_EACH_NEIGHBOR(cells, own, &flow.walls) {
      // The walls still stand where they did at the start of the step.
      Real4 r = separation(cells, own, &flow.walls, run);
      const Real4 other = motions_in(&flow.walls, run);
      accumulate(&r, -part.duration, other);
      r = measured(run, r.x, r.y, r.z);
      const real slope = slope_at(physics, r, quick_inverse_sqrt(r.w));
      rate += slope * compression(v, other, r);
      if (is_shifted(physics))
        accumulate(&crowding, crowding_by(physics->shifting, weight_at(physics, r), slope), r);
    }
  }
  const scalar norm = physics->smoothing.slope_norm;
  v.w += 2 * part.duration * norm * sum_lanes(rate);
  if (is_near_wall) v.w = density_beside_wall(v.w);
  store_vec4(part.new_motions, stride, i, v);
  if (is_shifted(physics)) {
    const Vec4 sum = total_of(crowding);
    const scalar completeness = norm * sum.w / (is_planar(cells) ? 2 : 3);
    v = plus_scaled(v, norm * shifting_rate(physics->shifting, top_speed, completeness), sum);
  }
  own.offset[0] += part.duration * v.x;
  own.offset[1] += part.duration * v.y;
  own.offset[2] += part.duration * v.z;
  const int is_buried = load_vec4(part.accelerations, stride, i).w != 0;
  flow.fluid.keys[i] = store_position(cells, &limits, own, !is_buried, part.accelerations, stride, i);
}

/// The momentum equation and the second kick.
FL_KERNEL void FL_GROUP_LIMIT(128, 8)
    accelerate_fluid(FL_PARAMETER(Flow, flow), FL_PARAMETER(HalfStep, part), FL_GLOBAL float* cfl_speeds) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(HalfStep, part);
  const int64 i = FL_GLOBAL_ID(0);
  if (!takes_particle(&flow, &part, i)) return;
  const CellLayout* const cells = &flow.cells;
  const Physics* const physics = &flow.physics;
  const int stride = flow.fluid.stride;
  if (flow.fluid.keys[i] >= cell_count(cells)) {
    cfl_speeds[i] = cfl_speed_of(load_vec4(flow.fluid.motions, stride, i), vec4_of(0, 0, 0, 0));
    return;
  }
  const Position own = position_of(cells, &flow.fluid, i);
  Vec4 v = load_vec4(flow.fluid.motions, stride, i), a = flow.gravity;
  Real4 force = {0, 0, 0, 0};
  FOR_EACH_NEIGHBOR(cells, own, &flow.fluid) {
    const Real4 r = separation(cells, own, &flow.fluid, run), other = motions_in(&flow.fluid, run);
    const real per_q = quick_inverse_sqrt(r.w);
    accumulate(&force, slope_at(physics, r, per_q) * push_of_fluid(physics->friction, v, other, r, per_q), r);
  }
  if (flow.near_wall[flow.fluid.keys[i] >> flag_shift]) {
    Real4 overlap = {0, 0, 0, 0};
    FOR_EACH_NEIGHBOR(cells, own, &flow.walls) {
      const Real4 r = separation(cells, own, &flow.walls, run),
                  ghost = load_real4(flow.ghosts, flow.walls.stride, run.at);
      const real per_q = quick_inverse_sqrt(r.w);
      accumulate(&force,
                 slope_at(physics, r, per_q) * push_of_wall(physics->wall_friction, v, ghost, r, per_q), r);
      add_overlap(physics->contact, &overlap, r);
    }
    a = with_contact(physics->contact, a, total_of(overlap));
  }
  a = plus_scaled(a, physics->smoothing.slope_norm, total_of(force));
  v = plus_scaled(v, part.duration, a);
  store_vec4(part.accelerations, stride, i, a);
  store_vec4(part.new_motions, stride, i, v);
  cfl_speeds[i] = cfl_speed_of(v, a);
}
