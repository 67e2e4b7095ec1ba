// Particle shifting: a drift down the gradient of the particles' concentration, which keeps them evenly
// spread.

typedef struct {
  int is_on;

  scalar per_nearest_slope;  ///< the inverse of the smoothing kernel's slope at one spacing
} Shifting;

typedef struct {
  Real4 crowding;  ///< with the sum of s r r's trace as `w`
  real stir;       ///< of s u u's trace
} ShiftSums;

/// Neighbours within a spacing count more, up to about fivefold, which breaks up the strings that a strained
/// lattice turns into.
FL_INLINE void add_crowding(ShiftSums* sums, Shifting shifting, Real4 r, real slope, real volume) {
  const real nearness = smaller(slope * shifting.per_nearest_slope, (real)FL_CONSTANT(1.4));
  accumulate(&sums->crowding, slope * volume * (1 + nearness * nearness * (nearness * nearness)), r);
  sums->crowding.w += slope * volume * r.w;
}

/// It is in proportion to the speed of the neighbours relative to the particle, so still water has none. It
/// follows `gradient`, the sum of s r, and so takes energy from the pressure. The crowding may give some, and
/// serves only in vortices, away from the walls, whose sum of s r is `of_walls`. Where neighbours lack, the
/// drift is along the surface, and fades out in spray.
FL_INLINE Vec4 shift_velocity(Vec4 crowding, scalar stir, Vec4 gradient, Vec4 of_walls) {
  const scalar per_dimension = SPH_PLANAR ? FL_CONSTANT(0.5) : FL_CONSTANT(1.0 / 3);
  const scalar completeness = per_dimension * crowding.w, speed = quick_sqrt(per_dimension * stir);
  const scalar at_surface = ramp(completeness, FL_CONSTANT(1.003), FL_CONSTANT(0.993));
  const scalar in_vortex = ramp(speed, FL_CONSTANT(1e-3), FL_CONSTANT(5e-3));
  const scalar is_free = ramp(quick_sqrt(dot_of(of_walls, of_walls)), FL_CONSTANT(0.1), 0);
  Vec4 way = plus_scaled(gradient, in_vortex * is_free, plus_scaled(crowding, -1, gradient));
  way = plus_scaled(
      way, -at_surface * dot_of(way, gradient) / (dot_of(gradient, gradient) + FL_CONSTANT(1e-12)), gradient);
  const scalar strength = 1 + 3 * (1 - at_surface) * in_vortex;
  return scaled(
      ramp(completeness, FL_CONSTANT(0.5), FL_CONSTANT(0.7)) * smaller(strength * speed, FL_CONSTANT(0.1)),
      way);
}
