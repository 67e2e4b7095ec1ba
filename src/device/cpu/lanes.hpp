#pragma once

// `real` for hot loops on the CPU. Only *_simd.cpp files include this.

#include <xsimd/xsimd.hpp>

#include "device/cpu/instruction_set.hpp"
#include "fieldline/device/native.hpp"

#define FL_EACH_REGISTER(expression)                               \
  Lanes result;                                                    \
  FL_UNROLL                                                        \
  for (int i = 0; i < registers; ++i) result.part[i] = expression; \
  return result

namespace fieldline {
namespace {

// NOLINTNEXTLINE(misc-definitions-in-headers): it differs between the files, on purpose
constexpr InstructionSet this_instruction_set = InstructionSet::FIELDLINE_INSTRUCTION_SET;

/// For x within the range of a float. In double precision the relative error is below 1e-13.
template <class Scalar>
[[gnu::always_inline]] inline xsimd::batch<Scalar> inverse_sqrt_register(xsimd::batch<Scalar> x) {
  using Batch = xsimd::batch<Scalar>;
#if defined(__AVX2__)
  // The hardware's estimate has 12 or 14 bits. With e = 1 - x y^2, the root is y (1 + e/2 + 3 e^2/8 + ...).
  Batch y;
#if defined(__AVX512F__)
  if constexpr (sizeof(Scalar) == 8)
    y = _mm512_maskz_rsqrt14_pd(0xff, x);
  else
    y = _mm512_maskz_rsqrt14_ps(0xffff, x);
#else
  if constexpr (sizeof(Scalar) == 8)
    y = _mm256_cvtps_pd(_mm_rsqrt_ps(_mm256_cvtpd_ps(x)));
  else
    y = _mm256_rsqrt_ps(x);
#endif
  const Batch error = Batch(1) - x * y * y;
  Batch series(0.5);
  if constexpr (sizeof(Scalar) == 8) series += error * (Batch(0.375) + error * Batch(0.3125));
  return y + y * error * series;
#else
  return Batch(1) / xsimd::sqrt(x);
#endif
}

/// A bit for each lane.
template <class Scalar>
[[gnu::always_inline]] inline std::uint64_t negative_in_register(xsimd::batch<Scalar> x) {
#if defined(__AVX512F__)
  return (x < xsimd::batch<Scalar>(0)).data;
#elif defined(__AVX2__)
  if constexpr (sizeof(Scalar) == 8)
    return _mm256_movemask_pd(x < xsimd::batch<Scalar>(0));
  else
    return _mm256_movemask_ps(x < xsimd::batch<Scalar>(0));
#else
  Scalar values[xsimd::batch<Scalar>::size];
  x.store_unaligned(values);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < std::size(values); ++i) bits |= static_cast<std::uint64_t>(values[i] < 0) << i;
  return bits;
#endif
}

/// Several SIMD registers that act as one number. With more than one, the long chains of dependent operations
/// in a polynomial overlap, which the processor's own look-ahead is too short to achieve.
template <class Scalar, int registers = 1>
struct Lanes {
  using Batch = xsimd::batch<Scalar>;
  static constexpr int width = Batch::size;
  static constexpr int count = width * registers;

  Batch part[registers];

  Lanes() = default;
  [[gnu::always_inline]] Lanes(Scalar value) {
    FL_UNROLL
    for (int i = 0; i < registers; ++i) part[i] = Batch(value);
  }

  FL_INLINE Lanes load(const Scalar* address) {
    FL_EACH_REGISTER(Batch::load_unaligned(address + i * width));
  }
  [[gnu::always_inline]] friend void store_lanes(Scalar* address, const Lanes& x) {
    FL_UNROLL
    for (int i = 0; i < registers; ++i) x.part[i].store_unaligned(address + i * width);
  }

#define FL_LANEWISE [[gnu::always_inline]] friend Lanes
  FL_LANEWISE operator+(const Lanes& a, const Lanes& b) { FL_EACH_REGISTER(a.part[i] + b.part[i]); }
  FL_LANEWISE operator-(const Lanes& a, const Lanes& b) { FL_EACH_REGISTER(a.part[i] - b.part[i]); }
  FL_LANEWISE operator*(const Lanes& a, const Lanes& b) { FL_EACH_REGISTER(a.part[i] * b.part[i]); }
  FL_LANEWISE operator/(const Lanes& a, const Lanes& b) { FL_EACH_REGISTER(a.part[i] / b.part[i]); }
  FL_LANEWISE operator-(const Lanes& a) { FL_EACH_REGISTER(Batch(0) - a.part[i]); }
  FL_LANEWISE inverse_sqrt(const Lanes& x) { FL_EACH_REGISTER(inverse_sqrt_register(x.part[i])); }
  FL_LANEWISE nearest_integer(const Lanes& x) { FL_EACH_REGISTER(xsimd::nearbyint(x.part[i])); }
  FL_LANEWISE sqrt(const Lanes& x) { FL_EACH_REGISTER(xsimd::sqrt(x.part[i])); }
  FL_LANEWISE fabs(const Lanes& x) { FL_EACH_REGISTER(xsimd::abs(x.part[i])); }
  FL_LANEWISE smaller(const Lanes& a, const Lanes& b) { FL_EACH_REGISTER(xsimd::min(a.part[i], b.part[i])); }
  FL_LANEWISE larger(const Lanes& a, const Lanes& b) { FL_EACH_REGISTER(xsimd::max(a.part[i], b.part[i])); }
  FL_LANEWISE choose_by_sign(const Lanes& sign, const Lanes& if_negative, const Lanes& otherwise) {
    FL_EACH_REGISTER(xsimd::select(sign.part[i] < Batch(0), if_negative.part[i], otherwise.part[i]));
  }
#undef FL_LANEWISE
  friend Lanes exp(const Lanes& x) { FL_EACH_REGISTER(xsimd::exp(x.part[i])); }
  friend Lanes log(const Lanes& x) { FL_EACH_REGISTER(xsimd::log(x.part[i])); }
  friend Lanes atan2(const Lanes& y, const Lanes& x) { FL_EACH_REGISTER(xsimd::atan2(y.part[i], x.part[i])); }

  [[gnu::always_inline]] Lanes& operator+=(const Lanes& other) { return *this = *this + other; }
  [[gnu::always_inline]] Lanes& operator-=(const Lanes& other) { return *this = *this - other; }
  [[gnu::always_inline]] Lanes& operator*=(const Lanes& other) { return *this = *this * other; }

  [[gnu::always_inline]] friend bool any_negative(const Lanes& x) {
    Batch least = x.part[0];
    FL_UNROLL
    for (int i = 1; i < registers; ++i) least = xsimd::min(least, x.part[i]);
    return xsimd::any(least < Batch(0));
  }
  [[gnu::always_inline]] friend std::uint64_t negative_lanes(const Lanes& x) {
    std::uint64_t bits = 0;
    FL_UNROLL
    for (int i = 0; i < registers; ++i) bits |= negative_in_register(x.part[i]) << (i * width);
    return bits;
  }
  [[gnu::always_inline]] friend Scalar sum_lanes(const Lanes& x) {
    Batch sum = x.part[0];
    FL_UNROLL
    for (int i = 1; i < registers; ++i) sum += x.part[i];
#if XSIMD_VERSION_MAJOR < 9
    return xsimd::hadd(sum);
#else
    return xsimd::reduce_add(sum);
#endif
  }
  [[gnu::always_inline]] friend Scalar lane(const Lanes& x, int index) {
    Scalar values[count];
    store_lanes(values, x);
    return values[index];
  }
};

}  // namespace

template <class Scalar, int registers>
struct LaneAccess<Lanes<Scalar, registers>> : Lanes<Scalar, registers> {};

}  // namespace fieldline

#undef FL_EACH_REGISTER
