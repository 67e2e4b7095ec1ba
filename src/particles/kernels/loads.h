// The forces and torques of the fluid on the walls.

FL_INLINE Vec4 axis_of(FL_GLOBAL const scalar* body, int axis, scalar sign) {
  FL_GLOBAL const scalar* const column = body + body_rotation + axis;
  return vec4_of(sign * column[0], sign * column[3], sign * column[6], 0);
}

FL_INLINE scalar find_face_pressure(const Flow* flow, Position own, Vec4 normal, Vec4 gravity) {
  real all = 0, front = 0, sum = 0;
  FOR_EACH_NEIGHBOR(&flow->cells, own, &flow->fluid) {
    const Real4 r = separation(&flow->cells, own, &flow->fluid, run);
    const real weight = weight_at(&flow->physics, r), seen = weight_before_face(normal, weight, r);
    all += weight;
    front += seen;
    sum += seen * carried_pressure(gravity, motions_in(&flow->fluid, run), r);
  }
  const scalar before = sum_lanes(front), norm = flow->physics.smoothing.weight_norm;
  if (!(before > LEAST_WEIGHT)) return 0;
  return pressure_on_face(normal, gravity, sum_lanes(sum) / before, norm * sum_lanes(all), norm * before);
}

/// How much of the site before a face other solids fill, as they move past.
FL_INLINE scalar find_face_cover(const Flow* flow, const LoadPass* pass, Position own, Vec4 normal,
                                 FL_GLOBAL const scalar* body) {
  const Real4 outward = {normal.x, normal.y, normal.z, 0};
  real cover = 0;
  FOR_EACH_NEIGHBOR(&flow->cells, own, &flow->walls) {
    Real4 r = separation(&flow->cells, own, &flow->walls, run);
    accumulate(&r, normal.w, outward);
    real overlap = choose_by_sign(r.w - 1, (real)1, (real)0);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      overlap *= larger(1 - fabs(along(axis_of(body, axis, 1 / pass->spacing[axis]), r)), (real)0);
    cover += overlap;
  }
  return smaller(sum_lanes(cover), (scalar)1);
}

FL_INLINE int is_in_box(const CellLayout* cells, const Limits* box, Position own, int axis, scalar offset) {
  const scalar at = coordinate_of(cells, own, axis) + offset;
  return at >= box->low[axis] && at <= box->high[axis];
}

/// Viscosity acts between the particles, but pressure on the faces: the exchange with the fluid would give a
/// body's load in part to the walls that it touches.
FL_INLINE Vec4 force_on_wall(const Flow* flow, const LoadPass* pass, int i, Position own, scalar tag,
                             Vec4 arm) {
  const CellLayout* const cells = &flow->cells;
  const Physics* const physics = &flow->physics;
  FL_GLOBAL const scalar* const body = body_of(flow->bodies, tag);
  const Vec4 ghost = load_vec4(flow->ghosts, flow->walls.stride, i), gravity = gravity_on(flow, body, arm);
  Real4 shear = {0, 0, 0, 0};
  FOR_EACH_NEIGHBOR(cells, own, &flow->fluid) {
    const Real4 r = separation(cells, own, &flow->fluid, run);
    const real per_q = quick_inverse_sqrt(r.w), slope = slope_at(physics, r, per_q);
    accumulate(&shear, slope * push_of_viscosity(ghost, motions_in(&flow->fluid, run), r, per_q), r);
    shear.w += slope;
  }
  const scalar friction = (1 - body[body_slips]) * physics->wall_friction * physics->smoothing.slope_norm;
  Vec4 force = plus_scaled(vec4_of(0, 0, 0, 0), friction, total_of(shear));
  const int faces = sum_lanes(shear.w) > 0 ? (int)tag / tag_faces : 0;
  for (int face = 0; face < 6; ++face) {
    if (!(faces >> face & 1)) continue;
    Vec4 normal = axis_of(body, face / 2, face % 2 == 0 ? -1 : 1);
    normal.w = face < 2 ? pass->spacing[0] : face < 4 ? pass->spacing[1] : pass->spacing[2];
    if (!is_in_box(cells, &pass->box, own, 0, normal.w * normal.x) ||
        !is_in_box(cells, &pass->box, own, 1, normal.w * normal.y) ||
        !is_in_box(cells, &pass->box, own, 2, normal.w * normal.z))
      continue;
    scalar push = -find_face_pressure(flow, own, normal, gravity) / normal.w;
    if (pass->has_movers) push *= 1 - find_face_cover(flow, pass, own, normal, body);
    force = plus_scaled(force, push, normal);
  }
  return force;
}

FL_KERNEL void find_loads(FL_PARAMETER(Flow, flow), FL_PARAMETER(LoadPass, pass)) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(LoadPass, pass);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= flow.walls.count || flow.walls.ids[i] < pass.first_id) return;
  Vec4 force = {0, 0, 0, 0}, torque = force;
  if (is_at_work(&flow.cells, flow.walls.keys[i], zone_boundary)) {
    const Position own = position_of(&flow.cells, &flow.walls, i);
    const scalar tag = load_vec4(flow.walls.motions, flow.walls.stride, i).w;
    const Vec4 arm = arm_of(&flow.cells, body_of(flow.bodies, tag), own);
    force = force_on_wall(&flow, &pass, i, own, tag, arm);
    torque = cross_of(arm, force);
  }
  FL_GLOBAL scalar* const load = pass.loads + 6 * (int64)(flow.walls.ids[i] - pass.first_id);
  write_vec3(load, 1, force);
  write_vec3(load + 3, 1, torque);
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
