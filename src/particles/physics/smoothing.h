// Smoothing kernels W of the distance q, without their norms. They vanish from q = 1 on.

typedef struct {
  int is_cubic;                    ///< the cubic spline, or else Wendland's C2 function
  scalar weight_norm, slope_norm;  ///< each times a particle's volume
  scalar crowding_norm;            ///< makes the slopes add up to 1 on the lattice
} SmoothingKernel;

FL_INLINE real smoothing_weight(int is_cubic, real q) {
  const real rest = larger(1 - q, (real)0);
  if (!is_cubic) return rest * rest * (rest * rest) * (1 + 4 * q);
  const real inner = larger(FL_CONSTANT(0.5) - q, (real)0);
  return rest * rest * rest - 4 * inner * inner * inner;
}

/// Proportional to -W'(q) / q, so that the gradient of W is minus this times the separation.
FL_INLINE real smoothing_slope(int is_cubic, real q, real per_q) {
  const real rest = unit_clamp(1 - q);
  if (!is_cubic) return rest * rest * rest;
  return choose_by_sign(q - FL_CONSTANT(0.5), 2 - 3 * q, rest * rest * per_q);
}
