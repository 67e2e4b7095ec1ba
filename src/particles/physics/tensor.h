// Tensors of the second order, by rows, and the sums over neighbours that give gradients.
//
// A neighbour counts with its slope s, which includes its volume. Within the fluid the sum of s r r is the
// unit tensor.

typedef struct {
  Vec4 x, y, z;
} Tensor;
typedef struct {
  Real4 x, y, z;
} RealTensor;

FL_INLINE Vec4 applied(Tensor t, Vec4 v) {
  return vec4_of(dot_of(t.x, v), dot_of(t.y, v), dot_of(t.z, v), 0);
}
FL_INLINE scalar trace_of(Tensor t) { return t.x.x + t.y.y + (SPH_PLANAR ? 0 : t.z.z); }
FL_INLINE scalar mean_diagonal(Tensor t) {
  return trace_of(t) * (SPH_PLANAR ? FL_CONSTANT(0.5) : FL_CONSTANT(1.0 / 3));
}
FL_INLINE scalar contracted(Tensor a, Tensor b) {
  return dot_of(a.x, b.x) + dot_of(a.y, b.y) + dot_of(a.z, b.z);
}
FL_INLINE Tensor transposed(Tensor t) {
  const Tensor turned = {vec4_of(t.x.x, t.y.x, t.z.x, 0), vec4_of(t.x.y, t.y.y, t.z.y, 0),
                         vec4_of(t.x.z, t.y.z, t.z.z, 0)};
  return turned;
}
FL_INLINE Tensor times_symmetric(Tensor t, Tensor symmetric) {
  const Tensor product = {applied(symmetric, t.x), applied(symmetric, t.y), applied(symmetric, t.z)};
  return product;
}
FL_INLINE Tensor plus_diagonal(Tensor t, scalar value) {
  t.x.x += value;
  t.y.y += value;
  t.z.z += value;
  return t;
}
FL_INLINE Tensor combined(scalar of_a, Tensor a, scalar of_b, Tensor b) {
  const Tensor sum = {plus_scaled(scaled(of_a, a.x), of_b, b.x), plus_scaled(scaled(of_a, a.y), of_b, b.y),
                      plus_scaled(scaled(of_a, a.z), of_b, b.z)};
  return sum;
}
FL_INLINE Tensor inverse_of_symmetric(Tensor t) {
  const Vec4 first = cross_of(t.y, t.z);
  const scalar factor = 1 / dot_of(t.x, first);
  const Tensor inverse = {scaled(factor, first), scaled(factor, cross_of(t.z, t.x)),
                          scaled(factor, cross_of(t.x, t.y))};
  return inverse;
}

/// The sum of s r r.
typedef struct {
  real xx, xy, yy, xz, yz, zz;
} Moments;

FL_INLINE Real4 weighted(real slope, Real4 r) {
  const Real4 product = {slope * r.x, slope * r.y, slope * r.z, slope};
  return product;
}

/// `gradient` is s r.
FL_INLINE void add_moments(Moments* sum, Real4 gradient, Real4 r) {
  sum->xx += gradient.x * r.x;
  sum->xy += gradient.x * r.y;
  sum->yy += gradient.y * r.y;
  if (SPH_PLANAR) return;
  sum->xz += gradient.x * r.z;
  sum->yz += gradient.y * r.z;
  sum->zz += gradient.z * r.z;
}

FL_INLINE Tensor total_moments(scalar norm, Moments sum) {
  const scalar xy = norm * sum_lanes(sum.xy), xz = SPH_PLANAR ? 0 : norm * sum_lanes(sum.xz),
               yz = SPH_PLANAR ? 0 : norm * sum_lanes(sum.yz);
  const Tensor total = {vec4_of(norm * sum_lanes(sum.xx), xy, xz, 0),
                        vec4_of(xy, norm * sum_lanes(sum.yy), yz, 0),
                        vec4_of(xz, yz, SPH_PLANAR ? 0 : norm * sum_lanes(sum.zz), 0)};
  return total;
}

/// What turns a sum of s (f_i - f_j) r into the gradient that fits f best. Where there are few neighbours, it
/// leaves out what they hardly tell.
FL_INLINE Tensor least_squares_inverse(Tensor moments) {
  const scalar sparseness = larger(FL_CONSTANT(0.35) - mean_diagonal(moments), (scalar)0);
  return inverse_of_symmetric(plus_diagonal(moments, FL_CONSTANT(1e-4) + sparseness / 2));
}

/// The kernel-gradient correction: about the inverse of the moments, but never above 2, and 1 along a
/// direction without neighbours. It acts only at the surface, since under pressure it would feed the
/// particles' disorder.
FL_INLINE Tensor gradient_correction(Tensor moments) {
  const scalar onset = ramp(mean_diagonal(moments), FL_CONSTANT(0.95), FL_CONSTANT(0.8));
  Tensor lack = plus_diagonal(combined(-onset, moments, 0, moments), onset);
  if (onset == 0) return plus_diagonal(lack, 1);
  if (SPH_PLANAR) lack.z.z = 0;
  const Tensor square = times_symmetric(lack, lack);
  return inverse_of_symmetric(plus_diagonal(combined(1, times_symmetric(square, square), -1, lack), 1));
}
