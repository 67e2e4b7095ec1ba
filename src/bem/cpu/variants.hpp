#pragma once

// Which variants of a kernel the CPU has. Each takes the compiler a second or two. The general one, with
// decay and the mixed integrand, serves every equation and operator; the others only leave out work.

#include "bem/assembly/programs.hpp"
#include "device/cpu/lanes.hpp"

namespace fieldline::bem {
namespace {

#ifdef FIELDLINE_FEW_KERNELS
inline constexpr bool has_special_variants = false;
#else
inline constexpr bool has_special_variants = true;
#endif

/// Calls `body.template operator()<Real, IS_COMPLEX, HAS_DECAY>()`.
template <class Body>
NativeKernel with_green_options(const Specialization& specialization, const Body& body) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    const auto call = [&]<bool is_complex>() {
      if constexpr (has_special_variants)
        if (specialization.integer("HAS_DECAY") == 0)
          return body.template operator()<Real, is_complex, false>();
      return body.template operator()<Real, is_complex, true>();
    };
    return specialization.integer("IS_COMPLEX") != 0 ? call.template operator()<true>()
                                                     : call.template operator()<false>();
  });
}

/// Calls `body.template operator()<Real, IS_COMPLEX, HAS_DECAY, IS_MIXED, CORNERS>()`. With decay the
/// exponential takes most of the time, so the mixed kernels serve all operators.
template <class Body>
NativeKernel with_operator_options(const Specialization& specialization, const Body& body) {
  return with_green_options(specialization, [&]<class Real, bool is_complex, bool has_decay>() {
    const auto call = [&]<bool is_mixed>() {
      return specialization.integer("CORNERS") == 3
                 ? body.template operator()<Real, is_complex, has_decay, is_mixed, 3>()
                 : body.template operator()<Real, is_complex, has_decay, is_mixed, 1>();
    };
    if constexpr (!has_decay)
      if (specialization.integer("IS_MIXED") == 0) return call.template operator()<false>();
    return call.template operator()<true>();
  });
}

}  // namespace
}  // namespace fieldline::bem
