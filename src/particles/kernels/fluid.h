// A step of the fluid: kick, drift with the density at the middle, and kick again. A motion is a velocity and
// an excess density. docs/particles.md has the equations. With several ranks, a launch takes the particles of
// one `zone`.

/// The first kick, and the first half of the drift. Particles keep their cells.
FL_KERNEL void kick_fluid(int count, int stride, scalar half_step, FL_GLOBAL const scalar* accelerations,
                          FL_GLOBAL scalar* places, FL_GLOBAL scalar* motions) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const Quad a = load_quad(accelerations, stride, i);
  Quad v = load_quad(motions, stride, i), place = load_quad(places, stride, i);
  v.x += half_step * a.x, v.y += half_step * a.y, v.z += half_step * a.z;
  place.x += half_step * v.x, place.y += half_step * v.y, place.z += half_step * v.z;
  store_quad(motions, stride, i, v);
  store_quad(places, stride, i, place);
}

FL_INLINE real slope_at(FL_GLOBAL const int* layout, real squared) {
  const real per_q = quick_inverse_sqrt(squared);
  return smoothing_slope(SPH_CUBIC, squared * per_q, per_q);
}

FL_INLINE real weight_at(FL_GLOBAL const int* layout, real squared) {
  return smoothing_weight(SPH_CUBIC, squared * quick_inverse_sqrt(squared));
}

/// Sums the direction away from the crowd. Neighbours within a spacing count more, which breaks up the
/// strings that a strained lattice turns into.
FL_INLINE void add_crowding(SPH_TABLES, Quads* crowding, real slope, Quads r) {
  const real nearness =
      smaller(weight_at(layout, r.w) * numbers[number_per_nearest_weight], (real)FL_CONSTANT(1.4));
  const real push = slope * (1 + nearness * nearness * (nearness * nearness));
  crowding->x += push * r.x, crowding->y += push * r.y, crowding->z += push * r.z;
}

/// The continuity equation, and the second half of the drift. `new_places` holds the accelerations at first.
FL_KERNEL void FL_GROUP_LIMIT(128, 8)
    drift_fluid(int count, FL_GLOBAL const unsigned char* zones, int zone, scalar half_step, scalar top_speed,
                scalar gx, scalar gy, scalar gz, SPH_TABLES, FL_GLOBAL const int* starts,
                FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                FL_GLOBAL const unsigned char* near_wall, FL_GLOBAL const int* wall_starts,
                FL_GLOBAL const scalar* wall_places, FL_GLOBAL const scalar* wall_motions,
                FL_GLOBAL scalar* new_places, FL_GLOBAL scalar* new_motions, FL_GLOBAL unsigned* keys) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || (SPH_SPLIT && zones[i] != zone)) return;
  const int stride = layout[layout_fluid_stride], wall_stride = layout[layout_wall_stride];
  const scalar cell_length = numbers[number_cell], diffusion = numbers[number_diffusion];
  Spot own = spot_of(layout, load_quad(places, stride, i), keys[i]);
  Quad v = load_quad(motions, stride, i);
  // Diffusion acts on what is not hydrostatic (Fourtakas et al. 2019). That part goes with the velocity.
  const Quad u = quad_of(v.x - diffusion * gx, v.y - diffusion * gy, v.z - diffusion * gz, diffusion * v.w);
  real rate = 0;
  Quads crowding = {0, 0, 0, 0};
  FOR_EACH_NEIGHBOR(own, starts) {
    const Quads r = separation(own, run, cell_length, places, stride),
                other = load_quads(motions, stride, run.at);
    const real slope = slope_at(layout, r.w);
    rate += slope * (diffusion * other.w - u.w + (other.x - u.x) * r.x + (other.y - u.y) * r.y +
                     (other.z - u.z) * r.z);
    if (SPH_SHIFTING) add_crowding(layout, numbers, &crowding, slope, r), crowding.w += slope * r.w;
  }
  const int is_near_wall = near_wall[keys[i] >> flag_shift];
  if (is_near_wall) {
    FOR_EACH_NEIGHBOR(own, wall_starts) {
      Quads r = separation(own, run, cell_length, wall_places, wall_stride);
      const Quads other = load_quads(wall_motions, wall_stride, run.at);
      r.x -= half_step * other.x, r.y -= half_step * other.y, r.z -= half_step * other.z;
      r.w = FL_CONSTANT(1e-12) + BEYOND(run.end - run.at) + r.x * r.x + r.y * r.y + r.z * r.z;
      const real slope = slope_at(layout, r.w);
      rate += slope * ((other.x - v.x) * r.x + (other.y - v.y) * r.y + (other.z - v.z) * r.z);
      if (SPH_SHIFTING) add_crowding(layout, numbers, &crowding, slope, r);
    }
  }
  const scalar norm = numbers[number_slope_norm];
  v.w += 2 * half_step * norm * sum_lanes(rate);
  // Walls do not pull, so a drop that leaves one would carry off a great tension.
  if (is_near_wall && v.w < FL_CONSTANT(-0.03)) v.w = FL_CONSTANT(-0.03);
  store_quad(new_motions, stride, i, v);
  if (SPH_SHIFTING) {
    // Where the fluid around is not complete, at the surface and at walls, shifting would let it swell.
    const scalar complete = norm * sum_lanes(crowding.w) / (SPH_PLANAR ? 2 : 3);
    const scalar share = smaller(larger(20 * complete - 18, (scalar)0), (scalar)1);
    const scalar shift = 2 * numbers[number_shifting] * top_speed * norm * share * share;
    v.x += shift * sum_lanes(crowding.x), v.y += shift * sum_lanes(crowding.y),
        v.z += shift * sum_lanes(crowding.z);
  }
  own.offset[0] += half_step * v.x, own.offset[1] += half_step * v.y, own.offset[2] += half_step * v.z;
  const int is_buried = load_quad(new_places, stride, i).w != 0;
  settle(layout, numbers, own, number_keep_low, !is_buried, new_places, stride, keys, i);
}

/// The viscous push along the separation, per unit of friction and slope (Monaghan and Gingold 1983).
FL_INLINE real approach_of(Quad v, Quads other, Quads r, real per_q) {
  return ((other.x - v.x) * r.x + (other.y - v.y) * r.y + (other.z - v.z) * r.z) * (per_q * per_q);
}

/// The speed that limits the next step, or 1e30 for a particle that has blown up.
FL_INLINE float pace_of(Quad motion, scalar least) {
  const scalar speed = length_of(motion);
  return speed < 2 && fabs(motion.w) < FL_CONSTANT(0.5) ? (float)larger(1 + speed, least) : 1e30F;
}

/// The momentum equation and the second kick. An acceleration's `w` marks a particle that was pressed into a
/// wall.
FL_KERNEL void FL_GROUP_LIMIT(128, 8)
    accelerate_fluid(int count, FL_GLOBAL const unsigned char* zones, int zone, scalar half_step, scalar gx,
                     scalar gy, scalar gz, SPH_TABLES, FL_GLOBAL const int* starts,
                     FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                     FL_GLOBAL const unsigned char* near_wall, FL_GLOBAL const int* wall_starts,
                     FL_GLOBAL const scalar* wall_places, FL_GLOBAL const scalar* ghosts,
                     FL_GLOBAL scalar* accelerations, FL_GLOBAL scalar* new_motions,
                     FL_GLOBAL const unsigned* keys, FL_GLOBAL float* paces) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || (SPH_SPLIT && zones[i] != zone)) return;
  const int stride = layout[layout_fluid_stride], wall_stride = layout[layout_wall_stride];
  if (keys[i] >= (unsigned)cell_count(layout)) {
    paces[i] = pace_of(load_quad(motions, stride, i), 0);
    return;
  }
  const scalar cell_length = numbers[number_cell], friction = numbers[number_friction];
  const Spot own = spot_of(layout, load_quad(places, stride, i), keys[i]);
  Quad v = load_quad(motions, stride, i), a = quad_of(gx, gy, gz, 0);
  real fx = 0, fy = 0, fz = 0;
  FOR_EACH_NEIGHBOR(own, starts) {
    const Quads r = separation(own, run, cell_length, places, stride),
                other = load_quads(motions, stride, run.at);
    const real per_q = quick_inverse_sqrt(r.w);
    const real push = smoothing_slope(SPH_CUBIC, r.w * per_q, per_q) *
                      (v.w + other.w + friction * approach_of(v, other, r, per_q));
    fx += push * r.x, fy += push * r.y, fz += push * r.z;
  }
  if (near_wall[keys[i] >> flag_shift]) {
    const scalar wall_friction = numbers[number_wall_friction],
                 per_contact = numbers[number_per_contact_squared];
    Quads contact = {0, 0, 0, 0};
    FOR_EACH_NEIGHBOR(own, wall_starts) {
      const Quads r = separation(own, run, cell_length, wall_places, wall_stride);
      const Quads other = load_quads(ghosts, wall_stride, run.at);
      const real per_q = quick_inverse_sqrt(r.w), touch = larger(1 - r.w * per_contact, (real)0);
      const real push = smoothing_slope(SPH_CUBIC, r.w * per_q, per_q) *
                        (larger(v.w + other.w, (real)0) + wall_friction * approach_of(v, other, r, per_q));
      fx += push * r.x, fy += push * r.y, fz += push * r.z;
      contact.x += touch * r.x, contact.y += touch * r.y, contact.z += touch * r.z,
          contact.w += touch * touch;
    }
    // A lone particle has no pressure to hold it off a wall. The sum is 0.1 half a spacing from one, 0.8 on
    // its surface and 1.4 among its first particles.
    const scalar depth = sum_lanes(contact.w) - FL_CONSTANT(0.5);
    if (depth > 0) {
      const scalar push = 4 * per_contact * numbers[number_contact_stiffness] * depth;
      a.x += push * sum_lanes(contact.x), a.y += push * sum_lanes(contact.y),
          a.z += push * sum_lanes(contact.z);
      a.w = depth > FL_CONSTANT(0.85) ? 1 : 0;
    }
  }
  const scalar norm = numbers[number_slope_norm];
  a.x += norm * sum_lanes(fx), a.y += norm * sum_lanes(fy), a.z += norm * sum_lanes(fz);
  v.x += half_step * a.x, v.y += half_step * a.y, v.z += half_step * a.z;
  store_quad(accelerations, stride, i, a);
  store_quad(new_motions, stride, i, v);
  paces[i] = pace_of(v, numbers[number_pace_of_acceleration] * sqrt(length_of(a)));
}
