// Particles are stored as quads of numbers: side by side on a GPU, which loads one at once, and in four rows
// of `stride` on the CPU, which loads many particles at once.

typedef struct __attribute__((aligned(16))) {
  scalar x, y, z, w;
} Quad;
typedef struct {
  real x, y, z, w;
} Quads;

#ifndef SPH_ON_LANES
FL_INLINE Quad load_quad(FL_GLOBAL const scalar* quads, int stride, int i) {
  return ((FL_GLOBAL const Quad*)quads)[i];
}
FL_INLINE void store_quad(FL_GLOBAL scalar* quads, int stride, int i, Quad quad) {
  ((FL_GLOBAL Quad*)quads)[i] = quad;
}
FL_INLINE Quads load_quads(FL_GLOBAL const scalar* quads, int stride, int i) {
  const Quad one = load_quad(quads, stride, i);
  const Quads all = {one.x, one.y, one.z, one.w};
  return all;
}
#define BEYOND(count) 0
#else
FL_INLINE Quad load_quad(const scalar* quads, int64 stride, int i) {
  return {quads[i], quads[stride + i], quads[2 * stride + i], quads[3 * stride + i]};
}
FL_INLINE void store_quad(scalar* quads, int64 stride, int i, Quad quad) {
  quads[i] = quad.x, quads[stride + i] = quad.y, quads[2 * stride + i] = quad.z,
  quads[3 * stride + i] = quad.w;
}
FL_INLINE Quads load_quads(const scalar* quads, int64 stride, int i) {
  return {FL_LOAD_LANES(quads + i), FL_LOAD_LANES(quads + stride + i), FL_LOAD_LANES(quads + 2 * stride + i),
          FL_LOAD_LANES(quads + 3 * stride + i)};
}
static constexpr scalar beyond_steps[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                            4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4};
/// A squared distance out of reach in the lanes from `count` on.
#define BEYOND(count) FL_LOAD_LANES(beyond_steps + 16 - ((count) < 16 ? (count) : 16))
#endif

FL_INLINE Quad quad_of(scalar x, scalar y, scalar z, scalar w) {
  const Quad quad = {x, y, z, w};
  return quad;
}

FL_INLINE scalar length_of(Quad quad) { return sqrt(quad.x * quad.x + quad.y * quad.y + quad.z * quad.z); }

#if FL_NVIDIA && !FL_DOUBLE
// One instruction each, without the library's care for numbers too small to be normal.
FL_INLINE real quick_inverse_sqrt(real x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
FL_INLINE scalar quick_sqrt(scalar x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
FL_INLINE real unit_clamp(real x) {
#ifdef __OPENCL_VERSION__
  return clamp(x, 0.0F, 1.0F);
#else
  return __saturatef(x);
#endif
}
#else
FL_INLINE real quick_inverse_sqrt(real x) { return inverse_sqrt(x); }
FL_INLINE scalar quick_sqrt(scalar x) { return sqrt(x); }
/// For x up to 1.
FL_INLINE real unit_clamp(real x) { return larger(x, (real)0); }
#endif

FL_KERNEL void import_quads(int count, int stride, FL_GLOBAL const scalar* flat, FL_GLOBAL scalar* quads) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count)
    store_quad(quads, stride, i, quad_of(flat[4 * i], flat[4 * i + 1], flat[4 * i + 2], flat[4 * i + 3]));
}

FL_KERNEL void export_quads(int count, int stride, FL_GLOBAL const scalar* quads, FL_GLOBAL scalar* flat) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const Quad quad = load_quad(quads, stride, i);
  flat[4 * i] = quad.x, flat[4 * i + 1] = quad.y, flat[4 * i + 2] = quad.z, flat[4 * i + 3] = quad.w;
}
