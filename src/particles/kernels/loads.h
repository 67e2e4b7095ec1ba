// The forces and torques of the fluid on the walls.

/// Adds a force that acts at `arm` from the body's centre.
FL_INLINE void add_load(scalar* load, Quad arm, scalar x, scalar y, scalar z) {
  load[0] += x, load[1] += y, load[2] += z;
  load[3] += arm.y * z - arm.z * y, load[4] += arm.z * x - arm.x * z, load[5] += arm.x * y - arm.y * x;
}

FL_INLINE Quad axis_of(FL_GLOBAL const scalar* body, int axis, scalar sign) {
  FL_GLOBAL const scalar* const column = body + body_rotation + axis;
  return quad_of(sign * column[0], sign * column[3], sign * column[6], 0);
}

FL_INLINE real along(Quad direction, Quads r) {
  return direction.x * r.x + direction.y * r.y + direction.z * r.z;
}

/// The pressure on a wall particle's face, whose normal has the spacing as `w`. Only the fluid before it
/// counts, since a thin solid has other fluid behind.
FL_INLINE scalar pressure_on_face(SPH_TABLES, Spot own, Quad normal, Quad gravity,
                                  FL_GLOBAL const int* starts, FL_GLOBAL const scalar* places,
                                  FL_GLOBAL const scalar* motions) {
  const int stride = layout[layout_fluid_stride];
  real all = 0, front = 0, sum = 0;
  FOR_EACH_NEIGHBOR(own, starts) {
    const Quads r = separation(own, run, numbers[number_cell], places, stride);
    const real weight = weight_at(layout, r.w),
               seen = choose_by_sign(along(normal, r) + normal.w / 4, weight, (real)0);
    all += weight, front += seen;
    sum += seen * (load_quads(motions, stride, run.at).w + along(gravity, r));
  }
  const scalar total = sum_lanes(all), before = sum_lanes(front);
  if (!(before > FL_CONSTANT(1e-20))) return 0;
  // A drop wets less than the faces within its reach. Under water the fluid's share is at least 0.1.
  const scalar wet =
      smaller(FL_CONSTANT(12.5) * numbers[number_weight_norm] * smaller(total, 6 * before), (scalar)1);
  const scalar rise = normal.w / 2 * (gravity.x * normal.x + gravity.y * normal.y + gravity.z * normal.z);
  return wet * larger(sum_lanes(sum) / before + rise, (scalar)0);
}

/// How much of the site before a face other solids fill, as they move past.
FL_INLINE scalar cover_of_face(SPH_TABLES, Spot own, Quad normal, FL_GLOBAL const scalar* body,
                               FL_GLOBAL const int* wall_starts, FL_GLOBAL const scalar* wall_places) {
  real cover = 0;
  FOR_EACH_NEIGHBOR(own, wall_starts) {
    Quads r = separation(own, run, numbers[number_cell], wall_places, layout[layout_wall_stride]);
    r.x += normal.w * normal.x, r.y += normal.w * normal.y, r.z += normal.w * normal.z;
    real overlap = choose_by_sign(r.w - 1, (real)1, (real)0);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      overlap = overlap *
                larger(1 - fabs(along(axis_of(body, axis, 1 / numbers[number_spacing + axis]), r)), (real)0);
    cover += overlap;
  }
  return smaller(sum_lanes(cover), (scalar)1);
}

FL_INLINE int is_in_box(FL_GLOBAL const scalar* numbers, int axis, scalar at) {
  return at >= numbers[number_box_low + axis] && at <= numbers[number_box_high + axis];
}

/// The force and the torque on each wall particle, over a particle's mass, for the ids from `first_id` on.
/// Pressure acts on its faces: the exchange with the fluid would give a body's load in part to the walls that
/// it touches.
FL_KERNEL void find_loads(int count, int has_movers, scalar gx, scalar gy, scalar gz, SPH_TABLES,
                          FL_GLOBAL const scalar* bodies, FL_GLOBAL const int* starts,
                          FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                          FL_GLOBAL const unsigned* wall_keys, FL_GLOBAL const int* wall_starts,
                          FL_GLOBAL const scalar* wall_places, FL_GLOBAL const scalar* wall_motions,
                          FL_GLOBAL const scalar* ghosts, FL_GLOBAL const int* ids, int first_id,
                          FL_GLOBAL scalar* loads) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || ids[i] < first_id) return;
  scalar load[6] = {0, 0, 0, 0, 0, 0};
  if (is_at_work(layout, wall_keys[i], zone_rim)) {
    const int stride = layout[layout_fluid_stride], wall_stride = layout[layout_wall_stride];
    const Spot own = spot_of(layout, load_quad(wall_places, wall_stride, i), wall_keys[i]);
    const Quad ghost = load_quad(ghosts, wall_stride, i);
    const scalar tag = load_quad(wall_motions, wall_stride, i).w;
    FL_GLOBAL const scalar* const body = body_of(bodies, tag);
    Quads shear = {0, 0, 0, 0};
    FOR_EACH_NEIGHBOR(own, starts) {
      const Quads r = separation(own, run, numbers[number_cell], places, stride);
      const real slope = slope_at(layout, r.w);
      const real push =
          slope * approach_of(ghost, load_quads(motions, stride, run.at), r, quick_inverse_sqrt(r.w));
      shear.x += push * r.x, shear.y += push * r.y, shear.z += push * r.z, shear.w += slope;
    }
    const scalar friction =
        (1 - body[body_slips]) * numbers[number_wall_friction] * numbers[number_slope_norm];
    const Quad arm = arm_of(layout, numbers, body, own), gravity = gravity_on(body, arm, gx, gy, gz);
    add_load(load, arm, friction * sum_lanes(shear.x), friction * sum_lanes(shear.y),
             friction * sum_lanes(shear.z));
    const int faces = sum_lanes(shear.w) > 0 ? (int)tag / tag_faces : 0;
    for (int face = 0; face < 6; ++face) {
      if (!(faces >> face & 1)) continue;
      Quad normal = axis_of(body, face / 2, face % 2 == 0 ? -1 : 1);
      normal.w = numbers[number_spacing + face / 2];
      if (!is_in_box(numbers, 0, coordinate_of(numbers, own, 0) + normal.w * normal.x) ||
          !is_in_box(numbers, 1, coordinate_of(numbers, own, 1) + normal.w * normal.y) ||
          !is_in_box(numbers, 2, coordinate_of(numbers, own, 2) + normal.w * normal.z))
        continue;
      scalar push =
          -pressure_on_face(layout, numbers, own, normal, gravity, starts, places, motions) / normal.w;
      if (has_movers) push *= 1 - cover_of_face(layout, numbers, own, normal, body, wall_starts, wall_places);
      add_load(load, arm, push * normal.x, push * normal.y, push * normal.z);
    }
  }
  FL_UNROLL
  for (int n = 0; n < 6; ++n) loads[6 * (int64)(ids[i] - first_id) + n] = load[n];
}

/// Item i sums the loads from `ends[i]` up to `ends[i + 1]`.
FL_KERNEL void sum_loads(int count, FL_GLOBAL const int* ends, FL_GLOBAL const scalar* loads,
                         FL_GLOBAL scalar* sums) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= 6 * count) return;
  scalar sum = 0;
  for (int64 n = ends[i / 6]; n < ends[i / 6 + 1]; ++n) sum += loads[6 * n + i % 6];
  sums[i] = sum;
}
