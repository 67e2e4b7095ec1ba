// A vector with a fourth number, and the arithmetic that the equations need.
//
// Lengths are in units of the smoothing kernel's support, and speeds in units of the speed of sound. A motion
// is a velocity with the excess density rho / rho0 - 1 as `w`, which is also the pressure over rho0 c^2. A
// separation `r` points from a neighbour to the particle, and has the squared distance as `w`.

/// Of one particle.
typedef struct __attribute__((aligned(16))) {
  scalar x, y, z, w;
} Vec4;
/// Of its neighbours, one in each lane.
typedef struct {
  real x, y, z, w;
} Real4;

FL_INLINE Vec4 vec4_of(scalar x, scalar y, scalar z, scalar w) {
  const Vec4 v = {x, y, z, w};
  return v;
}
FL_INLINE Vec4 total_of(Real4 v) {
  return vec4_of(sum_lanes(v.x), sum_lanes(v.y), SPH_PLANAR ? 0 : sum_lanes(v.z), sum_lanes(v.w));
}
FL_INLINE Vec4 normed_total(scalar norm, Real4 v) {
  const Vec4 total = total_of(v);
  return vec4_of(norm * total.x, norm * total.y, norm * total.z, norm * total.w);
}
FL_INLINE Real4 spread(Vec4 v) {
  const Real4 all = {v.x, v.y, v.z, v.w};
  return all;
}

/// It rises from 0 at `from` to 1 at `to`.
FL_INLINE scalar ramp(scalar x, scalar from, scalar to) {
  return smaller(larger((x - from) * (1 / (to - from)), (scalar)0), (scalar)1);
}

// These act on x, y and z alone. Those of neighbours leave z out in a plane.
FL_INLINE scalar dot_of(Vec4 a, Vec4 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FL_INLINE real dot_of_lanes(Real4 a, Real4 b) {
  return SPH_PLANAR ? a.x * b.x + a.y * b.y : a.x * b.x + a.y * b.y + a.z * b.z;
}
FL_INLINE real along(Vec4 direction, Real4 r) { return dot_of_lanes(spread(direction), r); }
FL_INLINE scalar component_of(Vec4 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }
FL_INLINE Vec4 unit_along(int axis) { return vec4_of(axis == 0, axis == 1, axis == 2, 0); }
FL_INLINE Vec4 scaled(scalar factor, Vec4 v) { return vec4_of(factor * v.x, factor * v.y, factor * v.z, 0); }
FL_INLINE Vec4 cross_of(Vec4 a, Vec4 b) {
  return vec4_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0);
}
FL_INLINE Vec4 plus_scaled(Vec4 a, scalar factor, Vec4 b) {
  return vec4_of(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z, a.w);
}
FL_INLINE void accumulate(Real4* sum, real factor, Real4 v) {
  sum->x += factor * v.x;
  sum->y += factor * v.y;
  if (!SPH_PLANAR) sum->z += factor * v.z;
}
/// With `w` too.
FL_INLINE Real4 difference(Vec4 own, Real4 other) {
  const Real4 less = {own.x - other.x, own.y - other.y, own.z - other.z, own.w - other.w};
  return less;
}

#if FL_NVIDIA && !FL_DOUBLE
FL_INLINE real unit_clamp(real x) {
#ifdef __OPENCL_VERSION__
  return clamp(x, 0.0F, 1.0F);
#else
  return __saturatef(x);
#endif
}
#else
/// For x up to 1.
FL_INLINE real unit_clamp(real x) { return larger(x, (real)0); }
#endif
