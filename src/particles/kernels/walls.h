// Walls are rigid bodies made of particles.

FL_INLINE FL_GLOBAL const scalar* body_of(FL_GLOBAL const scalar* bodies, scalar tag) {
  return bodies + (int)tag % tag_faces * body_size;
}

/// Places the particles from `first` on, which stand in `rests` as their offsets from their body's centre.
FL_KERNEL void move_walls(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(Limits, box),
                          FL_PARAMETER(ParticleArrays, walls), int first, FL_GLOBAL const scalar* bodies,
                          FL_GLOBAL const scalar* rests) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(Limits, box);
  FL_UNPACK(ParticleArrays, walls);
  const int64 i = first + FL_GLOBAL_ID(0);
  if (i >= walls.count) return;
  const Vec4 rest = read_vec4(rests + 4 * (i - first));
  FL_GLOBAL const scalar *const body = body_of(bodies, rest.w), *const rows = body + body_rotation;
  const Vec4 arm = vec4_of(dot_of(read_vec3(rows), rest), dot_of(read_vec3(rows + 3), rest),
                           dot_of(read_vec3(rows + 6), rest), 0);
  const Vec4 at = plus_scaled(read_vec3(body + body_center), 1, arm);
  const Position position = {{at.x, at.y, at.z}, {0, 0, 0}};
  walls.keys[i] = store_position(&cells, &box, position, 1, walls.places, walls.stride, i);
  const Vec4 v = plus_scaled(read_vec3(body + body_velocity), 1, cross_of(read_vec3(body + body_spin), arm));
  store_vec4(walls.motions, walls.stride, i, vec4_of(v.x, v.y, v.z, rest.w));
}

/// Flags the cells within reach of the particles from `first` on. Flags are never cleared.
FL_KERNEL void flag_cells(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, walls), int first,
                          FL_GLOBAL unsigned char* flags) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, walls);
  const int64 i = first + FL_GLOBAL_ID(0);
  if (i >= walls.count || walls.keys[i] >= cell_count(&cells)) return;
  const Position own = position_of(&cells, &walls, i);
  FOR_EACH_ROW(&cells, own) {
    const Run run = cells_in_row(&cells, own, j, k, image);
    for (int flag = run.at >> flag_shift; run.at < run.end && flag <= (run.end - 1) >> flag_shift; ++flag)
      if (!flags[flag]) flags[flag] = 1;
  }
}

/// Whether a wall in this cell lies in a zone up to `last_zone`, and may have fluid within reach. Otherwise
/// one rank would have all the work of a dry beach.
FL_INLINE int is_at_work(const CellLayout* cells, unsigned key, int last_zone) {
  if (key >= cell_count(cells)) return 0;
  if (!is_split(cells)) return 1;
  const int layer = layer_of(cells, key);
  return cells->layers.wetness[layer] != layer_dry && cells->layers.zones[layer] <= last_zone;
}

/// A sum of weights below this stands for no neighbour at all, and cannot be divided by in single precision.
#define LEAST_WEIGHT FL_CONSTANT(1e-20)

/// The fluid's mean motion around a position. Returns the fraction of the neighbourhood that is fluid.
FL_INLINE scalar average_fluid(const Flow* flow, Position own, Vec4 gravity, Vec4* mean) {
  Real4 sums = {0, 0, 0, 0};
  real weights = 0;
  FOR_EACH_NEIGHBOR(&flow->cells, own, &flow->fluid) {
    const Real4 r = separation(&flow->cells, own, &flow->fluid, run), other = motions_in(&flow->fluid, run);
    const real weight = weight_at(&flow->physics, r);
    weights += weight;
    accumulate(&sums, weight, other);
    sums.w += weight * carried_pressure(gravity, other, r);
  }
  const scalar total = sum_lanes(weights);
  *mean = vec4_of(0, 0, 0, 0);
  if (total > LEAST_WEIGHT) {
    const Vec4 sum = total_of(sums);
    *mean = vec4_of(sum.x / total, sum.y / total, sum.z / total, sum.w / total);
  }
  return total * flow->physics.smoothing.weight_norm;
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

FL_INLINE Vec4 gravity_on(const Flow* flow, FL_GLOBAL const scalar* body, Vec4 arm) {
  return apparent_gravity(flow->gravity, read_vec3(body + body_acceleration), read_vec3(body + body_spin),
                          read_vec3(body + body_spin_rate), arm);
}

FL_KERNEL void FL_GROUP_LIMIT(128, 8) extrapolate_to_walls(FL_PARAMETER(Flow, flow)) {
  FL_UNPACK(Flow, flow);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= flow.walls.count || !is_at_work(&flow.cells, flow.walls.keys[i], zone_near)) return;
  const Position own = position_of(&flow.cells, &flow.walls, i);
  const Vec4 wall = load_vec4(flow.walls.motions, flow.walls.stride, i);
  FL_GLOBAL const scalar* const body = body_of(flow.bodies, wall.w);
  Vec4 fluid;
  average_fluid(&flow, own, gravity_on(&flow, body, arm_of(&flow.cells, body, own)), &fluid);
  store_vec4(flow.ghosts, flow.walls.stride, i, ghost_of(body[body_slips] != 0, wall, fluid));
}
