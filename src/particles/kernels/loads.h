// The forces and torques of the fluid on the walls. A rank finds those in its own cells.

/// A sum of weights below this stands for no neighbour at all, and cannot be divided by in single precision.
#define LEAST_WEIGHT FL_CONSTANT(1e-20)

FL_INLINE int is_owned(const CellLayout* cells, unsigned key) {
  return key < cell_count(cells) && zone_of(cells, key) <= zone_boundary;
}

FL_INLINE void write_load(FL_GLOBAL scalar* load, Vec4 arm, Vec4 force, scalar rim, scalar rim_head) {
  write_vec3(load + load_force, 1, force);
  write_vec3(load + load_torque, 1, cross_of(arm, force));
  load[load_rim] = rim;
  load[load_rim_head] = rim * rim_head;
}

/// The pressure of the fluid before a position, carried there, with its share of the neighbourhood as `w`. A
/// normal of no length takes all.
FL_INLINE Vec4 pressure_before(const Flow* flow, const Stresses* stresses, Position own, Vec4 normal,
                               Vec4 gravity) {
  real weights = 0, sum = 0;
  FOR_EACH_NEIGHBOR(&flow->cells, own, &flow->fluid) {
    const Real4 r = separation(&flow->cells, own, &flow->fluid, run);
    const real weight =
        weight_before_panel(normal, weight_at(&flow->physics, r) * volumes_in(&flow->fluid, run), r);
    weights += weight;
    sum += weight * carried_pressure(gravity, load_real(stresses->pressures, run.at), r);
  }
  const scalar total = sum_lanes(weights);
  return vec4_of(total > LEAST_WEIGHT ? sum_lanes(sum) / total : 0, 0, 0,
                 total * flow->physics.smoothing.weight_norm);
}

/// Pressure acts on the panels: the exchange with the fluid would give a body's load in part to the walls
/// that it touches.
FL_KERNEL void load_panels(FL_PARAMETER(Flow, flow), FL_PARAMETER(Stresses, stresses),
                           FL_PARAMETER(Limits, limits), int count, FL_GLOBAL const scalar* panels,
                           FL_GLOBAL scalar* loads) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(Stresses, stresses);
  FL_UNPACK(Limits, limits);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  FL_GLOBAL const scalar *const panel = panels + panel_size * i, *const body =
                                                                     flow.bodies +
                                                                     (int)panel[panel_center + 3] * body_size;
  const Vec4 arm = turned_with(body, read_vec3(panel + panel_center)),
             to_sensor = turned_with(body, read_vec3(panel + panel_to_sensor));
  Vec4 normal = turned_with(body, read_vec3(panel + panel_normal));
  normal.w = flow.physics.spacing[0];
  const Position sensor =
      position_from(plus_scaled(plus_scaled(read_vec3(body + body_center), 1, arm), 1, to_sensor));
  const Position before = moved_by(sensor, normal.w / 2, normal), own = settled(&flow.cells, sensor);
  scalar pressure = 0;
  if (is_within(&flow.cells, &limits, before) && is_owned(&flow.cells, key_of(&flow.cells, own))) {
    const Vec4 gravity = gravity_on(flow.gravity, body, arm),
               found = pressure_before(&flow, &stresses, own, normal, gravity);
    pressure = wetness_of_panel(found.w) * larger(found.x - dot_of(gravity, to_sensor), (scalar)0);
    if (pressure > 0) {
      const Position front = settled(&flow.cells, before);
      const scalar cover = panel[panel_area + 3] != 0 ? cover_by(&flow, &flow.fixed, front)
                                                      : cover_by(&flow, &flow.moving, front);
      pressure *= ramp(cover, FL_CONSTANT(0.75), FL_CONSTANT(0.25));
    }
  }
  write_load(loads + load_size * i, arm, scaled(-pressure, turned_with(body, read_vec3(panel + panel_area))),
             0, 0);
}

/// Over the walls of other bodies: the sums of s r r and of s r, with that of s as `w`.
FL_INLINE void sum_other_walls(const Flow* flow, const ParticleArrays* walls, Position own, scalar tag,
                               Moments* moments, Real4* gradient) {
  FOR_EACH_NEIGHBOR(&flow->cells, own, walls) {
    const Real4 r = separation(&flow->cells, own, walls, run);
    const real slope =
        slope_at(&flow->physics, r) * choose_by_sign(fabs(motions_in(walls, run).w - tag) - FL_CONSTANT(0.5),
                                                     (real)0, volumes_in(walls, run));
    add_moments(moments, weighted(slope, r), r);
    accumulate(gradient, slope, r);
    gradient->w += slope;
  }
}

/// The reaction to what a wall particle does to the fluid: its friction, and its pressure and contact too
/// where the body has no panels. For a free body the other walls within reach count as fluid, as a film of it
/// parts them. Where that has no particle, it has the pressure of its rim.
FL_KERNEL void load_walls(FL_PARAMETER(Flow, flow), FL_PARAMETER(Stresses, stresses),
                          FL_PARAMETER(ParticleArrays, walls), int first_id, FL_GLOBAL scalar* loads) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(Stresses, stresses);
  FL_UNPACK(ParticleArrays, walls);
  const CellLayout* const cells = &flow.cells;
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= walls.count || walls.ids[i] < first_id) return;
  FL_GLOBAL scalar* const load = loads + load_size * (int64)(walls.ids[i] - first_id);
  Vec4 force = {0, 0, 0, 0};
  write_load(load, force, force, 0, 0);
  if (!is_owned(cells, walls.keys[i])) return;
  const Position own = position_of(cells, &walls, i);
  const Vec4 v = load_vec4(walls.motions, walls.stride, i);
  FL_GLOBAL const scalar* const body = body_of(flow.bodies, v.w);
  const scalar is_reacting = body[body_is_reacting], grips = v.w > 0,
               norm = flow.physics.smoothing.slope_norm;
  Real4 sum = {0, 0, 0, 0}, of_fluid = sum;
  const scalar per_norm = 1 / norm;
  FOR_EACH_NEIGHBOR(cells, own, &flow.fluid) {
    const Real4 r = separation(cells, own, &flow.fluid, run),
                in_wall = load_real4(stresses.in_wall, flow.fluid.stride, run.at);
    const RealTensor other = stresses_in(&stresses, flow.fluid.stride, run);
    const real volume = volumes_in(&flow.fluid, run), slope = slope_at(&flow.physics, r) * volume;
    const real push =
        slope * push_of_wall(load_real(stresses.pressures, run.at), in_wall, weighted(-1, r)) +
        per_norm * volume * push_of_contact(flow.physics.contact, load_real(stresses.overlaps, run.at), r);
    accumulate(&sum, is_reacting * push, r);
    accumulate(&sum, -grips * slope * in_wall.w, difference(v, velocities_in(other)));
    accumulate(&of_fluid, slope, r);
  }
  const Vec4 arm = arm_of(cells, body, own);
  force = plus_scaled(total_of(sum), 2 * grips * flow.physics.viscosities.laminar,
                      cross_of(read_vec3(body + body_spin), total_of(of_fluid)));
  scalar rim = 0, rim_head = 0;
  if (body[body_is_free] != 0) {
    Moments moments = {0, 0, 0, 0, 0, 0};
    Real4 gradient = {0, 0, 0, 0};
    if (is_near(&flow.fixed, walls.keys[i]))
      sum_other_walls(&flow, &flow.fixed.particles, own, v.w, &moments, &gradient);
    sum_other_walls(&flow, &flow.moving.particles, own, v.w, &moments, &gradient);
    const Vec4 solids = total_of(gradient);
    if (solids.w > 0) {
      const Vec4 found = pressure_before(&flow, &stresses, own, vec4_of(0, 0, 0, 1), flow.gravity);
      const scalar wet = wetness_of_panel(found.w), of_rim = body[body_gap_head] + dot_of(flow.gravity, arm);
      const scalar pressure = wet * found.x + (1 - wet) * of_rim;
      if (pressure > 0)
        force = plus_scaled(
            force, larger(wet, body[body_gap_wetness]),
            plus_scaled(scaled(2 * pressure, solids), -1, applied(total_moments(1, moments), flow.gravity)));
      rim = found.w * solids.w;
      rim_head = found.x - dot_of(flow.gravity, arm);
    }
  }
  write_load(load, arm, scaled(norm * load_vec4(walls.accelerations, walls.stride, i).w, force), rim,
             rim_head);
}

/// Sums the loads from `ends[n]` up to `ends[n + 1]`, for each n.
FL_KERNEL void sum_loads(int count, FL_GLOBAL const int* ends, FL_GLOBAL const scalar* loads,
                         FL_GLOBAL scalar* sums) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= load_size * count) return;
  scalar sum = 0;
  for (int64 n = ends[i / load_size]; n < ends[i / load_size + 1]; ++n)
    sum += loads[load_size * n + i % load_size];
  sums[i] = sum;
}
