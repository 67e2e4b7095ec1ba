// An array of Vec4 lies side by side on a GPU, which loads one at once, and in four rows of `stride` on the
// CPU, which loads many particles at once.

// These four take the same layout on every device.
FL_INLINE Vec4 read_vec3(FL_GLOBAL const scalar* from) { return vec4_of(from[0], from[1], from[2], 0); }
FL_INLINE Vec4 read_vec4(FL_GLOBAL const scalar* from) { return vec4_of(from[0], from[1], from[2], from[3]); }
FL_INLINE void write_vec3(FL_GLOBAL scalar* to, int64 pitch, Vec4 v) {
  to[0] = v.x;
  to[pitch] = v.y;
  to[2 * pitch] = v.z;
}
FL_INLINE void write_vec4(FL_GLOBAL scalar* to, int64 pitch, Vec4 v) {
  write_vec3(to, pitch, v);
  to[3 * pitch] = v.w;
}

#ifndef SPH_ON_LANES
FL_INLINE Vec4 load_vec4(FL_GLOBAL const scalar* array, int stride, int i) {
  return ((FL_GLOBAL const Vec4*)array)[i];
}
FL_INLINE void store_vec4(FL_GLOBAL scalar* array, int stride, int i, Vec4 v) {
  ((FL_GLOBAL Vec4*)array)[i] = v;
}
FL_INLINE void store_vec3(FL_GLOBAL scalar* array, int stride, int i, Vec4 v) {
  write_vec3(array + 4 * (int64)i, 1, v);
}
FL_INLINE Real4 load_real4(FL_GLOBAL const scalar* array, int stride, int i) {
  return spread(load_vec4(array, stride, i));
}
FL_INLINE real load_fourth(FL_GLOBAL const scalar* array, int stride, int i) {
  return array[4 * (int64)i + 3];
}
FL_INLINE real load_real(FL_GLOBAL const scalar* array, int i) { return array[i]; }
#define BEYOND(count) 0
#else
FL_INLINE Vec4 load_vec4(const scalar* array, int64 stride, int i) {
  return {array[i], array[stride + i], array[2 * stride + i], array[3 * stride + i]};
}
FL_INLINE void store_vec4(scalar* array, int64 stride, int i, Vec4 v) { write_vec4(array + i, stride, v); }
FL_INLINE void store_vec3(scalar* array, int64 stride, int i, Vec4 v) { write_vec3(array + i, stride, v); }
FL_INLINE real load_real(const scalar* array, int i) { return FL_LOAD_LANES(array + i); }
FL_INLINE real load_fourth(const scalar* array, int64 stride, int i) {
  return FL_LOAD_LANES(array + 3 * stride + i);
}
FL_INLINE Real4 load_real4(const scalar* array, int64 stride, int i) {
  return {FL_LOAD_LANES(array + i), FL_LOAD_LANES(array + stride + i), FL_LOAD_LANES(array + 2 * stride + i),
          FL_LOAD_LANES(array + 3 * stride + i)};
}
static constexpr scalar beyond_steps[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                            4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4};
/// A squared distance out of reach in the lanes from `count` on, of which there are at most 16.
#define BEYOND(count) FL_LOAD_LANES(beyond_steps + 16 - ((count) < 16 ? (count) : 16))
#endif

FL_KERNEL void import_vec4(int count, int stride, FL_GLOBAL const scalar* flat, FL_GLOBAL scalar* array) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) store_vec4(array, stride, i, read_vec4(flat + 4 * i));
}

FL_KERNEL void export_vec4(int count, int stride, FL_GLOBAL const scalar* array, FL_GLOBAL scalar* flat) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) write_vec4(flat + 4 * i, 1, load_vec4(array, stride, i));
}
