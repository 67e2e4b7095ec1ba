// The kernel language for CUDA C++ and OpenCL C; it precedes every program. native.hpp is its C++ form, and
// docs/device.md describes it.

#ifdef __OPENCL_VERSION__

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long int64;
#define FL_KERNEL __kernel
#define FL_GROUP_LIMIT(items, resident_groups)
#define FL_INLINE static inline __attribute__((always_inline))
#define FL_FUNCTION static
#define FL_GLOBAL __global
#define FL_LOCAL __local
#define FL_LOCAL_POINTER __local
#define FL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FL_GROUP_ID(axis) ((int)get_group_id(axis))
#define FL_GROUP_COUNT(axis) ((int)get_num_groups(axis))
#define FL_GROUP_SIZE(axis) ((int)get_local_size(axis))
#define FL_LOCAL_ID(axis) ((int)get_local_id(axis))
#define FL_ADD_TO(address, value) (*(address) += (value))
#define take_ticket(counter) atomic_inc(counter)
typedef ushort binary16;
#define load_binary16(address) vload_half(0, (__global const half*)(address))
FL_INLINE float from_binary16(ushort bits) { return vload_half(0, (const half*)&bits); }
#define store_binary16(address, value) vstore_half_rte(value, 0, (__global half*)(address))

#else

typedef long long int64;
#define FL_KERNEL extern "C" __global__
#define FL_GROUP_LIMIT(items, resident_groups) __launch_bounds__(items, resident_groups)
#define FL_INLINE static __device__ __forceinline__
#define FL_FUNCTION static __device__
#define FL_GLOBAL
#define FL_LOCAL __shared__
#define FL_LOCAL_POINTER
#define FL_BARRIER() __syncthreads()
#define FL_COMPONENT(vector, axis) ((int)((axis) == 0 ? vector.x : (axis) == 1 ? vector.y : vector.z))
#define FL_GROUP_ID(axis) FL_COMPONENT(blockIdx, axis)
#define FL_GROUP_COUNT(axis) FL_COMPONENT(gridDim, axis)
#define FL_GROUP_SIZE(axis) FL_COMPONENT(blockDim, axis)
#define FL_LOCAL_ID(axis) FL_COMPONENT(threadIdx, axis)
// A reduction instruction does not wait for the old value, as a load and a store would.
#define FL_ADD_TO(address, value) atomicAdd(address, value)
#define take_ticket(counter) atomicAdd(counter, 1)
typedef unsigned short binary16;
FL_INLINE float from_binary16(binary16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
FL_INLINE float load_binary16(const binary16* address) { return from_binary16(*address); }
FL_INLINE void store_binary16(binary16* address, float value) {
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(*address) : "f"(value));
}

#endif

#if FL_DOUBLE
typedef double scalar;
#else
typedef float scalar;
#endif
typedef scalar real;

#define FL_IN(Element) FL_GLOBAL const Element*
#define FL_OUT(Element) FL_GLOBAL Element*
#define FL_IN_RESTRICT(Element) FL_IN(Element) __restrict
#define FL_OUT_RESTRICT(Element) FL_OUT(Element) __restrict
// parameter_structs.cpp defines these two lists for each struct.
#define FL_PARAMETER(Struct, name) FL_MEMBERS_OF_##Struct(name)
#define FL_UNPACK(Struct, name) Struct name = FL_VALUE_OF_##Struct(name)
#define FL_UNROLL _Pragma("unroll")
#define FL_CONSTANT(value) ((scalar)(value))
#define FL_LANES 1
#define FL_LOAD_LANES(address) (*(address))
#define FL_GLOBAL_ID(axis) ((int64)FL_GROUP_ID(axis) * FL_GROUP_SIZE(axis) + FL_LOCAL_ID(axis))
#define store_lanes(address, x) (*(address) = (x))

#if FL_DOUBLE && FL_NVIDIA
// The hardware's 20-bit estimate and one third-order step, without the library's branches for special values.
FL_INLINE real inverse_sqrt(real x) {
  real y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const real error = 1 - x * y * y;
  return y + y * error * (0.5 + 0.375 * error);
}
#else
FL_INLINE real inverse_sqrt(real x) { return rsqrt(x); }
#endif
FL_INLINE real nearest_integer(real x) { return rint(x); }
FL_INLINE real smaller(real a, real b) { return fmin(a, b); }
FL_INLINE real larger(real a, real b) { return fmax(a, b); }
FL_INLINE real choose_by_sign(real sign, real if_negative, real otherwise) {
  return sign < 0 ? if_negative : otherwise;
}
FL_INLINE int any_negative(real x) { return x < 0; }
FL_INLINE real sum_lanes(real x) { return x; }
FL_INLINE real lane(real x, int index) { return x; }
