// The momentum equation. The acceleration is gravity, plus the sum over the neighbours of a push times the
// slope times the separation. A friction is 2 (d + 2) times a kinematic viscosity, in d dimensions.

/// Per unit of friction (Monaghan and Gingold 1983).
FL_INLINE real push_of_viscosity(Vec4 own, Real4 other, Real4 r, real per_q) {
  return compression(own, other, r) * (per_q * per_q);
}

FL_INLINE real push_of_fluid(scalar friction, Vec4 own, Real4 other, Real4 r, real per_q) {
  return own.w + other.w + friction * push_of_viscosity(own, other, r, per_q);
}

/// A wall never pulls.
FL_INLINE real push_of_wall(scalar friction, Vec4 own, Real4 ghost, Real4 r, real per_q) {
  return larger(own.w + ghost.w, (real)0) + friction * push_of_viscosity(own, ghost, r, per_q);
}

/// The speed that limits the next step: that of sound on the moving particle or, under a strong acceleration
/// a, one that keeps the step below half of sqrt(h / a). It is 1e30 for a particle that has blown up: one at
/// twice the speed of sound, or with a density that is off by half.
FL_INLINE float cfl_speed_of(Vec4 motion, Vec4 acceleration) {
  const scalar speed = sqrt(dot_of(motion, motion));
  const scalar of_force =
      sqrt(FL_CONSTANT(2)) * sqrt(sqrt(dot_of(acceleration, acceleration)));  // 2 sqrt(h a)
  return speed < 2 && fabs(motion.w) < FL_CONSTANT(0.5) ? (float)larger(1 + speed, of_force) : 1e30F;
}
