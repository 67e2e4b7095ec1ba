// Walls are rigid bodies made of particles, whose motions hold a velocity and a tag.

FL_INLINE FL_GLOBAL const scalar* body_of(FL_GLOBAL const scalar* bodies, scalar tag) {
  return bodies + (int)tag % tag_faces * body_size;
}

FL_INLINE Quad cross_with(FL_GLOBAL const scalar* a, Quad b) {
  return quad_of(a[1] * b.z - a[2] * b.y, a[2] * b.x - a[0] * b.z, a[0] * b.y - a[1] * b.x, 0);
}

/// Places the particles from `first` on, which stand in `rests` as their offsets from their body's centre.
FL_KERNEL void move_walls(int count, int first, SPH_TABLES, FL_GLOBAL const scalar* bodies,
                          FL_GLOBAL const scalar* rests, FL_GLOBAL scalar* places, FL_GLOBAL scalar* motions,
                          FL_GLOBAL unsigned* keys) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  FL_GLOBAL const scalar *const rest = rests + 4 * i, *const body = body_of(bodies, rest[3]);
  FL_GLOBAL const scalar* const velocity = body + body_velocity;
  Spot spot = {{0, 0, 0}, {0, 0, 0}};
  scalar arm[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    FL_GLOBAL const scalar* const row = body + body_rotation + 3 * axis;
    arm[axis] = row[0] * rest[0] + row[1] * rest[1] + row[2] * rest[2];
    spot.offset[axis] = body[body_center + axis] + arm[axis];
  }
  const int stride = layout[layout_wall_stride];
  settle(layout, numbers, spot, number_box_low, 1, places, stride, keys, first + i);
  const Quad turn = cross_with(body + body_spin, quad_of(arm[0], arm[1], arm[2], 0));
  store_quad(motions, stride, first + i,
             quad_of(velocity[0] + turn.x, velocity[1] + turn.y, velocity[2] + turn.z, rest[3]));
}

/// Flags the cells within reach of the particles from `first` on. Flags are never cleared.
FL_KERNEL void flag_cells(int count, int first, SPH_TABLES, FL_GLOBAL const scalar* places,
                          FL_GLOBAL const unsigned* keys, FL_GLOBAL unsigned char* flags) {
  const int64 i = first + FL_GLOBAL_ID(0);
  if (i >= count || keys[i] >= (unsigned)cell_count(layout)) return;
  const Spot own = spot_of(layout, load_quad(places, layout[layout_wall_stride], i), keys[i]);
  FOR_EACH_ROW(own) {
    const Run run = cells_in_row(layout, numbers, own, j, k, image);
    for (int flag = run.at >> flag_shift; run.at < run.end && flag <= (run.end - 1) >> flag_shift; ++flag)
      if (!flags[flag]) flags[flag] = 1;
  }
}

/// The fluid's mean motion around a spot, with its pressure carried there hydrostatically (Adami et al.
/// 2012). Returns the share of the neighbourhood that is fluid.
FL_INLINE scalar average_fluid(SPH_TABLES, Spot own, Quad gravity, FL_GLOBAL const int* starts,
                               FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions, Quad* mean) {
  const int stride = layout[layout_fluid_stride];
  const scalar cell_length = numbers[number_cell];
  Quads sum = {0, 0, 0, 0};
  real weights = 0;
  FOR_EACH_NEIGHBOR(own, starts) {
    const Quads r = separation(own, run, cell_length, places, stride),
                other = load_quads(motions, stride, run.at);
    const real weight = weight_at(layout, r.w);
    weights += weight;
    sum.x += weight * other.x, sum.y += weight * other.y, sum.z += weight * other.z;
    sum.w += weight * (other.w + gravity.x * r.x + gravity.y * r.y + gravity.z * r.z);
  }
  const scalar total = sum_lanes(weights);
  *mean = quad_of(0, 0, 0, 0);
  if (total > FL_CONSTANT(1e-20))
    *mean = quad_of(sum_lanes(sum.x) / total, sum_lanes(sum.y) / total, sum_lanes(sum.z) / total,
                    sum_lanes(sum.w) / total);
  return total * numbers[number_weight_norm];
}

/// From a body's centre to one of its particles.
FL_INLINE Quad arm_of(SPH_TABLES, FL_GLOBAL const scalar* body, Spot own) {
  scalar arm[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const scalar period = layout[axis] * numbers[number_cell + axis];
    arm[axis] = coordinate_of(numbers, own, axis) - body[body_center + axis];
    if (IS_PERIODIC(axis)) arm[axis] -= period * nearest_integer(arm[axis] / period);
  }
  return quad_of(arm[0], arm[1], arm[2], 0);
}

/// Gravity less the acceleration of the body at `arm`.
FL_INLINE Quad gravity_on(FL_GLOBAL const scalar* body, Quad arm, scalar gx, scalar gy, scalar gz) {
  const Quad along = cross_with(body + body_spin_rate, arm),
             inward = cross_with(body + body_spin, cross_with(body + body_spin, arm));
  return quad_of(gx - body[body_acceleration] - along.x - inward.x,
                 gy - body[body_acceleration + 1] - along.y - inward.y,
                 gz - body[body_acceleration + 2] - along.z - inward.z, 0);
}

/// A ghost is what the fluid sees of a wall particle: its own pressure, and its velocity mirrored in the
/// wall's.
FL_KERNEL void FL_GROUP_LIMIT(128, 8)
    extrapolate_to_walls(int count, scalar gx, scalar gy, scalar gz, SPH_TABLES,
                         FL_GLOBAL const scalar* bodies, FL_GLOBAL const int* starts,
                         FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                         FL_GLOBAL const unsigned* wall_keys, FL_GLOBAL const scalar* wall_places,
                         FL_GLOBAL const scalar* wall_motions, FL_GLOBAL scalar* ghosts) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || !is_at_work(layout, wall_keys[i], zone_near)) return;
  const int stride = layout[layout_wall_stride];
  const Spot own = spot_of(layout, load_quad(wall_places, stride, i), wall_keys[i]);
  const Quad v = load_quad(wall_motions, stride, i);
  FL_GLOBAL const scalar* const body = body_of(bodies, v.w);
  Quad ghost;
  average_fluid(layout, numbers, own, gravity_on(body, arm_of(layout, numbers, body, own), gx, gy, gz),
                starts, places, motions, &ghost);
  if (body[body_slips] == 0)
    ghost = quad_of(2 * v.x - ghost.x, 2 * v.y - ghost.y, 2 * v.z - ghost.z, ghost.w);
  store_quad(ghosts, stride, i, ghost);
}
