// A fluid particle's sums over the walls within its reach.

FL_INLINE void sum_wall(const Flow* flow, const ParticleArrays* walls, int moves, Position own, Run run,
                        Vec4 v, scalar half_step, WallSums* sums) {
  const Real4 motion = motions_in(walls, run), u = moves ? difference(v, motion) : spread(v);
  const Real4 now = separation(&flow->cells, own, walls, run), r = separation_before(now, half_step, u);
  const real volume = volumes_in(walls, run), slope = slope_at(&flow->physics, r) * volume,
             touch = touch_at(flow->physics.contact, now);
  sums->overlap += volume * touch * touch;
  add_wall(sums, u, motion.w, r, slope);
  if (moves) accumulate(&sums->acceleration, slope, load_real4(walls->accelerations, walls->stride, run.at));
}

/// What multiplies s u: the velocity falls along a straight line, which passes the wall's own on its surface
/// (Morris et al. 1997). A step takes no more than all of the slip.
FL_INLINE scalar friction_of_wall(const Physics* physics, scalar share, Vec4 slip, scalar duration) {
  const scalar at = smaller(2 * share, FL_CONSTANT(0.999)) * (wall_profile_size - 1);
  const scalar nearness =
      physics->wall_profile[(int)at] +
      (at - (int)at) * (physics->wall_profile[(int)at + 1] - physics->wall_profile[(int)at]);
  const scalar viscosity = physics->viscosities.laminar,
               speed = quick_sqrt(dot_of(slip, slip)) / (slip.w + FL_CONSTANT(1e-12));
  const scalar friction =
      2 * viscosity / nearness *
      turbulent_shear_factor(speed * physics->spacing[0] / (2 * viscosity + FL_CONSTANT(1e-20)));
  return friction / larger(friction * slip.w * duration, (scalar)1);
}

/// Over the walls around a fluid particle.
typedef struct {
  Real4 push, gradient, contact;
} WallPushes;

FL_INLINE void push_from_wall(const Flow* flow, const ParticleArrays* walls, Position own, Run run,
                              scalar pressure, scalar overlap, Vec4 in_wall, WallPushes* sums,
                              ShiftSums* shift) {
  const Real4 r = separation(&flow->cells, own, walls, run);
  const real slope = slope_at(&flow->physics, r), volume = volumes_in(walls, run);
  accumulate(&sums->push, slope * volume * push_of_wall(pressure, spread(in_wall), r), r);
  accumulate(&sums->contact, volume * push_of_contact(flow->physics.contact, overlap, r), r);
  if (!is_shifted(&flow->physics)) return;
  accumulate(&sums->gradient, slope * volume, r);
  add_crowding(shift, flow->physics.shifting, r, slope, volume);
}
