// Walls are rigid bodies made of particles.

FL_INLINE FL_GLOBAL const scalar* body_of(FL_GLOBAL const scalar* bodies, scalar tag) {
  return bodies + ((int)fabs(tag) - 1) * body_size;
}

FL_INLINE Vec4 turned_with(FL_GLOBAL const scalar* body, Vec4 v) {
  const Tensor rotation = {read_vec3(body + body_rotation), read_vec3(body + body_rotation + 3),
                           read_vec3(body + body_rotation + 6)};
  return applied(rotation, v);
}

FL_INLINE Vec4 gravity_on(Vec4 gravity, FL_GLOBAL const scalar* body, Vec4 arm) {
  return apparent_gravity(gravity, read_vec3(body + body_acceleration), read_vec3(body + body_spin),
                          read_vec3(body + body_spin_rate), arm);
}

/// From a body's centre to one of its particles.
FL_INLINE Vec4 arm_of(const CellLayout* cells, FL_GLOBAL const scalar* body, Position own) {
  scalar arm[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const scalar period = cells->count[axis] * cells->edge[axis];
    arm[axis] = coordinate_of(cells, own, axis) - body[body_center + axis];
    if (is_periodic(cells, axis)) arm[axis] -= period * nearest_integer(arm[axis] / period);
  }
  return vec4_of(arm[0], arm[1], arm[2], 0);
}

/// How much of a cell of the lattice around a position these walls fill.
FL_INLINE scalar cover_by(const Flow* flow, const WallSet* walls, Position own) {
  const unsigned key = key_of(&flow->cells, own);
  if (zone_of(&flow->cells, key) > zone_far || !is_near(walls, key)) return 0;
  const scalar* const spacing = flow->physics.spacing;
  real cover = 0;
  FOR_EACH_NEIGHBOR(&flow->cells, own, &walls->particles) {
    const Real4 r = separation(&flow->cells, own, &walls->particles, run);
    real overlap = choose_by_sign(r.w - 1, volumes_in(&walls->particles, run), (real)0);
    overlap *=
        larger(1 - fabs(r.x) * (1 / spacing[0]), (real)0) * larger(1 - fabs(r.y) * (1 / spacing[1]), (real)0);
    cover += SPH_PLANAR ? overlap : overlap * larger(1 - fabs(r.z) * (1 / spacing[2]), (real)0);
  }
  return smaller(sum_lanes(cover), (scalar)1);
}

/// `rests` has for each its offset from its body's centre, its row among the bodies, and its volume. It
/// loses of that volume what lies in fixed walls. Those beyond `limits` are idle.
FL_KERNEL void move_walls(FL_PARAMETER(Flow, flow), FL_PARAMETER(Limits, limits),
                          FL_GLOBAL const scalar* rests) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(Limits, limits);
  const ParticleArrays* const walls = &flow.moving.particles;
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= walls->count) return;
  const Vec4 rest = read_vec4(rests + 5 * i), none = {0, 0, 0, 0};
  FL_GLOBAL const scalar* const body = flow.bodies + (int)rest.w * body_size;
  const Vec4 arm = turned_with(body, rest);
  Position own = position_from(plus_scaled(read_vec3(body + body_center), 1, arm));
  walls->keys[i] = cell_count(&flow.cells);
  if (!is_within(&flow.cells, &limits, own)) return;
  own = settled(&flow.cells, own);
  walls->keys[i] = key_of(&flow.cells, own);
  Vec4 v = plus_scaled(read_vec3(body + body_velocity), 1, cross_of(read_vec3(body + body_spin), arm));
  Vec4 a = scaled(-1, gravity_on(none, body, arm));
  v.w = body[body_tag];
  a.w = rests[5 * i + 4] * (1 - cover_by(&flow, &flow.fixed, own));
  store_vec4(walls->places, walls->stride, i, place_of(own));
  store_vec4(walls->motions, walls->stride, i, v);
  store_vec4(walls->accelerations, walls->stride, i, a);
}

/// Flags the cells within reach of the particles.
FL_KERNEL void flag_cells(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(WallSet, walls)) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(WallSet, walls);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= walls.particles.count || walls.particles.keys[i] >= cell_count(&cells)) return;
  const Position own = position_of(&cells, &walls.particles, i);
  FOR_EACH_ROW(&cells, own) {
    const Run run = cells_in_row(&cells, own, j, k, image);
    for (int flag = run.at >> flag_shift; run.at < run.end && flag <= (run.end - 1) >> flag_shift; ++flag)
      if (!walls.is_near[flag]) walls.is_near[flag] = 1;
  }
}

FL_KERNEL void clear_flags(int count, FL_GLOBAL unsigned char* flags) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) flags[i] = 0;
}
