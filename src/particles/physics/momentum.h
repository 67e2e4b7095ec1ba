// The momentum equation. The acceleration is gravity, plus the sum over the neighbours of s ((T_i + T_j) r -
// 2 (nu + kappa) u).
//
// The last term is Morris' viscosity. The tensor T takes back from it what should not act on a linear
// velocity: all of the artificial viscosity kappa, which so damps only noise, and of the fluid's own nu the
// part that would brake a rigid rotation.

typedef struct {
  scalar laminar, artificial, bulk;
} Viscosities;

/// The bulk viscosity damps sound.
FL_INLINE scalar pressure_of(Viscosities viscosities, scalar excess, scalar divergence) {
  return excess - viscosities.bulk * divergence;
}

/// The pressure takes the same kernel-gradient correction as the divergence, so its work is what the density
/// stores.
FL_INLINE Tensor stress_of(Viscosities viscosities, scalar pressure, Tensor correction,
                           Tensor velocity_gradient) {
  return combined(pressure, correction, 1,
                  combined(viscosities.artificial, velocity_gradient, -viscosities.laminar,
                           transposed(velocity_gradient)));
}

/// Over a particle's neighbours.
typedef struct {
  Real4 gradient;  ///< of s r
  Real4 push;      ///< of s (T_j r - 2 (nu + kappa) u)
} MomentumSums;

FL_INLINE void add_push(MomentumSums* sums, Viscosities viscosities, RealTensor other, Real4 u, Real4 r,
                        real slope) {
  Real4 push = {dot_of_lanes(other.x, r), dot_of_lanes(other.y, r), dot_of_lanes(other.z, r), 0};
  accumulate(&push, -2 * (viscosities.laminar + viscosities.artificial), u);
  accumulate(&sums->push, slope, push);
  accumulate(&sums->gradient, slope, r);
}

FL_INLINE float blown_up_speed() { return 1e30F; }

/// The speed that limits the next step: that of sound on the moving particle or, under a strong acceleration
/// a, one that keeps the step below half of sqrt(h / a). A particle has blown up at
/// twice the speed of sound, or with a density that is off by half.
FL_INLINE float cfl_speed_of(Vec4 motion, Vec4 acceleration) {
  const scalar speed = sqrt(dot_of(motion, motion));
  const scalar of_force =
      sqrt(FL_CONSTANT(2)) * sqrt(sqrt(dot_of(acceleration, acceleration)));  // 2 sqrt(h a)
  return speed < 2 && fabs(motion.w) < FL_CONSTANT(0.5) ? (float)larger(1 + speed, of_force)
                                                        : blown_up_speed();
}
