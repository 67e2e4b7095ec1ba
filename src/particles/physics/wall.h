// Walls. A particle sees in them its own pressure and velocity, carried on with their gradients, as far as
// the wall allows. A wall particle's motion has its tag as `w`: one more than its body, and negative where
// that slips.

/// A neighbour's pressure, carried hydrostatically to the particle.
FL_INLINE real carried_pressure(Vec4 gravity, real pressure, Real4 r) { return pressure + along(gravity, r); }

/// Gravity less the acceleration of a rigid body at `arm` from its centre.
FL_INLINE Vec4 apparent_gravity(Vec4 gravity, Vec4 acceleration, Vec4 spin, Vec4 spin_rate, Vec4 arm) {
  const Vec4 tangential = cross_of(spin_rate, arm), centripetal = cross_of(spin, cross_of(spin, arm));
  return plus_scaled(plus_scaled(plus_scaled(gravity, -1, acceleration), -1, tangential), -1, centripetal);
}

/// Over the wall particles around one of the fluid.
typedef struct {
  Moments moments;
  Real4 gradient;      ///< of s r, with that of s as `w`
  Real4 acceleration;  ///< of s a, with that of s u r as `w`
  Real4 slip;          ///< of s u where the wall does not slip, with that of s as `w`
  real overlap;        ///< see contact.h
} WallSums;

FL_INLINE void add_wall(WallSums* sums, Real4 u, real tag, Real4 r, real slope) {
  const Real4 gradient = weighted(slope, r);
  add_moments(&sums->moments, gradient, r);
  accumulate(&sums->gradient, slope, r);
  sums->gradient.w += slope;
  sums->acceleration.w += dot_of_lanes(gradient, u);
  const real grip = choose_by_sign(tag, (real)0, slope);
  accumulate(&sums->slip, grip, u);
  sums->slip.w += grip;
}

/// The walls around a fluid particle, taken as one.
typedef struct {
  Tensor moments;
  Vec4 gradient;   ///< the sum of s r, with that of s as `w`
  Vec4 normal;     ///< it shrinks between two walls that face each other
  scalar wetness;  ///< the fluid's fraction of what is not wall
  /// How far the fluid's gradients go on along the wall: not in a corner, nor in the wedge of water at a
  /// shore.
  scalar flatness;
} NearWall;

FL_INLINE NearWall near_wall_of(Tensor moments, Vec4 gradient, Tensor of_fluid) {
  const scalar square = dot_of(gradient, gradient);
  const Vec4 normal = scaled(1 / quick_sqrt(square + FL_CONSTANT(1e-4) * gradient.w * gradient.w), gradient);
  const scalar wetness =
      smaller(mean_diagonal(of_fluid) / larger(1 - mean_diagonal(moments), FL_CONSTANT(0.1)), (scalar)1);
  // About 0.86 before a plane, and 0.5 in a corner.
  const scalar alignment =
      square / (gradient.w * dot_of(normal, applied(moments, normal)) + FL_CONSTANT(1e-30));
  const NearWall wall = {moments, gradient, normal, wetness,
                         ramp(alignment, FL_CONSTANT(0.7), FL_CONSTANT(0.825)) *
                             ramp(wetness, FL_CONSTANT(0.45), FL_CONSTANT(0.65))};
  return wall;
}

/// The wall's part in the divergence. The normal velocity is mirrored in it, and the tangential one goes on
/// as it changes. `approach` is the sum of s u r.
FL_INLINE scalar divergence_in_wall(const NearWall* wall, scalar approach, Tensor velocity_gradient) {
  const Vec4 across = applied(wall->moments, wall->normal),
             stretch = applied(velocity_gradient, wall->normal);
  const Vec4 turn = applied(transposed(velocity_gradient), wall->normal);
  return 2 * approach + wall->flatness * (contracted(wall->moments, velocity_gradient) -
                                          dot_of(across, stretch) - dot_of(across, turn) +
                                          dot_of(across, wall->normal) * dot_of(stretch, wall->normal));
}

/// Across a wall the pressure rises as the wall's acceleration demands, unless that would pull. Along it the
/// pressure goes on as in the fluid, or else as at rest; but not beside a lone drop, which would hang on it.
FL_INLINE Vec4 pressure_gradient_in_wall(const NearWall* wall, scalar pressure, Vec4 in_fluid,
                                         Vec4 wall_gravity) {
  const Vec4 normal = wall->normal, across = applied(wall->moments, normal);
  const Vec4 at_rest = scaled(ramp(wall->wetness, FL_CONSTANT(0.1), FL_CONSTANT(0.25)), wall_gravity);
  const Vec4 along = plus_scaled(at_rest, wall->flatness, plus_scaled(in_fluid, -1, at_rest));
  const Vec4 whole = plus_scaled(along, dot_of(plus_scaled(wall_gravity, -1, along), normal), normal);
  const scalar pull =
      dot_of(across, whole) - 2 * larger(pressure, (scalar)0) * dot_of(normal, wall->gradient);
  return plus_scaled(whole, -larger(pull, (scalar)0) / (dot_of(across, normal) + FL_CONSTANT(1e-30)), normal);
}

/// It is times s r.
FL_INLINE real push_of_wall(real pressure, Real4 pressure_gradient, Real4 r) {
  return 2 * larger(pressure, (real)0) - dot_of_lanes(pressure_gradient, r);
}

/// The shear stress over the laminar one, by Werner and Wengle's law of the wall, u+ = 8.3 y+^(1/7).
/// `reynolds` is that of the slip and the distance from the wall.
FL_INLINE scalar turbulent_shear_factor(scalar reynolds) {
  const scalar root = quick_sqrt(reynolds);
  return larger(root * quick_sqrt(root) / FL_CONSTANT(40.6), (scalar)1);
}

// The load on a wall that touches another acts on the panels of its surface.

/// Only the fluid before a panel counts, since a thin solid has other fluid behind. The normal has the
/// spacing as `w`.
FL_INLINE real weight_before_panel(Vec4 normal, real weight, Real4 r) {
  return choose_by_sign(along(normal, r) - normal.w / 4, weight, (real)0);
}

/// From the fraction of the neighbourhood that is such fluid. A drop wets less than the panels within its
/// reach, and in a corner that fraction is a sixth.
FL_INLINE scalar wetness_of_panel(scalar before) { return smaller(before / FL_CONSTANT(0.15), (scalar)1); }
