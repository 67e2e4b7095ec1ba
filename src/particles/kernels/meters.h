// What is measured of the fluid.

FL_KERNEL void sample_points(int count, scalar gx, scalar gy, scalar gz, SPH_TABLES,
                             FL_GLOBAL const scalar* points, FL_GLOBAL const unsigned* keys,
                             FL_GLOBAL const int* starts, FL_GLOBAL const scalar* places,
                             FL_GLOBAL const scalar* motions, FL_GLOBAL const int* wall_starts,
                             FL_GLOBAL const scalar* wall_places, FL_GLOBAL scalar* samples) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const Spot own = spot_of(
      layout, quad_of(points[4 * i], points[4 * i + 1], points[4 * i + 2], points[4 * i + 3]), keys[i]);
  FL_GLOBAL scalar* const sample = samples + sample_size * i;
  Quad mean;
  sample[sample_fluid] =
      average_fluid(layout, numbers, own, quad_of(gx, gy, gz, 0), starts, places, motions, &mean);
  sample[sample_excess] = mean.w;
  sample[sample_velocity] = mean.x, sample[sample_velocity + 1] = mean.y,
  sample[sample_velocity + 2] = mean.z;
  real walls = 0;
  FOR_EACH_NEIGHBOR(own, wall_starts)
  walls += weight_at(layout,
                     separation(own, run, numbers[number_cell], wall_places, layout[layout_wall_stride]).w);
  sample[sample_wall] = sum_lanes(walls) * numbers[number_weight_norm];
}

/// Adds a force that acts at `arm` from the body's centre.
FL_INLINE void add_load(scalar* load, const scalar* arm, const scalar* force) {
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    load[axis] += force[axis];
    load[3 + axis] +=
        arm[(axis + 1) % 3] * force[(axis + 2) % 3] - arm[(axis + 2) % 3] * force[(axis + 1) % 3];
  }
}

/// The force and the torque on each wall particle, over a particle's mass, for the ids from `first_id` on.
/// Pressure acts on its faces: the exchange with the fluid would give a body's load in part to the walls that
/// it touches.
FL_KERNEL void find_loads(int count, scalar gx, scalar gy, scalar gz, SPH_TABLES,
                          FL_GLOBAL const scalar* bodies, FL_GLOBAL const int* starts,
                          FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                          FL_GLOBAL const unsigned* wall_keys, FL_GLOBAL const scalar* wall_places,
                          FL_GLOBAL const scalar* wall_motions, FL_GLOBAL const scalar* ghosts,
                          FL_GLOBAL const int* ids, int first_id, FL_GLOBAL scalar* loads) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || ids[i] < first_id) return;
  scalar load[6] = {0, 0, 0, 0, 0, 0};
  if (wall_keys[i] < (unsigned)cell_count(layout)) {
    const int stride = layout[layout_fluid_stride], wall_stride = layout[layout_wall_stride];
    const Spot own = spot_of(layout, load_quad(wall_places, wall_stride, i), wall_keys[i]);
    const Quad ghost = load_quad(ghosts, wall_stride, i);
    const scalar tag = load_quad(wall_motions, wall_stride, i).w;
    FL_GLOBAL const scalar* const body = body_of(bodies, tag);
    Quads shear = {0, 0, 0, 0};
    FOR_EACH_NEIGHBOR(own, starts) {
      const Quads r = separation(own, run, numbers[number_cell], places, stride);
      const real per_q = quick_inverse_sqrt(r.w);
      const real push =
          slope_at(layout, r.w) * approach_of(ghost, load_quads(motions, stride, run.at), r, per_q);
      shear.x += push * r.x, shear.y += push * r.y, shear.z += push * r.z, shear.w += weight_at(layout, r.w);
    }
    const scalar friction =
        (1 - body[body_slips]) * numbers[number_wall_friction] * numbers[number_slope_norm];
    // A drop wets less than the faces within its reach. Under water the share is at least 0.1.
    const scalar wet =
        smaller(FL_CONSTANT(12.5) * numbers[number_weight_norm] * sum_lanes(shear.w), (scalar)1);
    scalar arm[3], force[3] = {friction * sum_lanes(shear.x), friction * sum_lanes(shear.y),
                               friction * sum_lanes(shear.z)};
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const scalar period = layout[axis] * numbers[number_cell + axis];
      arm[axis] = coordinate_of(numbers, own, axis) - body[body_center + axis];
      if (IS_PERIODIC(axis)) arm[axis] -= period * nearest_integer(arm[axis] / period);
    }
    add_load(load, arm, force);
    const Quad gravity = gravity_on(body, gx, gy, gz);
    for (int face = 0; face < 6; ++face) {
      if (!((int)tag / tag_faces >> face & 1)) continue;
      const scalar spacing = numbers[number_spacing + face / 2];
      scalar normal[3];
      int is_inside = 1;
      FL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        normal[axis] = (face % 2 == 0 ? -1 : 1) * body[body_rotation + 3 * axis + face / 2];
        const scalar beyond = coordinate_of(numbers, own, axis) + spacing * normal[axis];
        is_inside = is_inside && beyond >= numbers[number_box_low + axis] &&
                    beyond <= numbers[number_box_high + axis];
      }
      const scalar pressure =
          ghost.w + spacing / 2 * (gravity.x * normal[0] + gravity.y * normal[1] + gravity.z * normal[2]);
      FL_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        force[axis] = -wet * larger(pressure, (scalar)0) / spacing * normal[axis];
      if (is_inside) add_load(load, arm, force);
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

/// A group takes `run` particles for each of its items.
FL_KERNEL void survey_fluid(int count, int run, SPH_TABLES, FL_GLOBAL const unsigned* keys,
                            FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                            FL_GLOBAL scalar* surveys) {
  const int stride = layout[layout_fluid_stride];
  scalar survey[survey_size];
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n)
    survey[n] = n < survey_high ? FL_CONSTANT(1e30) : n < survey_places ? FL_CONSTANT(-1e30) : 0;
  for (int k = 0; k < run; ++k) {
    const int64 i = ((int64)FL_GROUP_ID(0) * run + k) * FL_GROUP_SIZE(0) + FL_LOCAL_ID(0);
    if (i >= count) break;
    const Spot own = spot_of(layout, load_quad(places, stride, i), keys[i]);
    const Quad v = load_quad(motions, stride, i);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const scalar at = coordinate_of(numbers, own, axis);
      survey[survey_low + axis] = smaller(survey[survey_low + axis], at);
      survey[survey_high + axis] = larger(survey[survey_high + axis], at);
      survey[survey_places + axis] += at;
    }
    const scalar squared = v.x * v.x + v.y * v.y + v.z * v.z;
    survey[survey_velocities] += v.x, survey[survey_velocities + 1] += v.y,
        survey[survey_velocities + 2] += v.z;
    survey[survey_squared_speeds] += squared;
    survey[survey_top_squared_speed] = larger(survey[survey_top_squared_speed], squared);
    survey[survey_compressions] += fabs(v.w);
  }
  FL_UNROLL
  for (int n = 0; n < survey_size; ++n) surveys[FL_GLOBAL_ID(0) * survey_size + n] = survey[n];
}
