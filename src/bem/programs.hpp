#pragma once

// The programs of the boundary element method.

#include "fieldline/bem/equation.hpp"
#include "fieldline/device/program.hpp"

namespace fieldline::bem {

#include "bem/kernels/layout.h"

/// Each names a program and its native kernels.
struct FarKernels;
struct NearKernels;
struct FieldKernels;
struct DenseKernels;

[[nodiscard]] Program far_program();
[[nodiscard]] Program near_program();
[[nodiscard]] Program records_program();
[[nodiscard]] Program field_program();
[[nodiscard]] Program dense_program();

/// With the definitions that physics/green.h needs.
[[nodiscard]] Specialization specialize_green(const Equation& equation, bool is_complex, Precision precision);

/// Calls `body(Real(), is_complex, has_decay)` with the last two as std::bool_constant. To halve their number,
/// complex native kernels test for decay at run time.
template <class Body>
NativeKernel with_green_options(const Specialization& specialization, Body&& body) {
  return with_precision(specialization.precision, [&](auto number) {
    if (specialization.integer("IS_COMPLEX") != 0) return body(number, std::true_type(), std::true_type());
    if (specialization.integer("HAS_DECAY") != 0) return body(number, std::false_type(), std::true_type());
    return body(number, std::false_type(), std::false_type());
  });
}

/// Calls `body.template operator()<Real, IS_COMPLEX, HAS_DECAY, IS_MIXED, CORNERS>()`.
template <class Body>
NativeKernel with_operator_options(const Specialization& specialization, Body&& body) {
  return with_green_options(specialization, [&]<class Real, class IsComplex, class HasDecay>(Real, IsComplex, HasDecay) {
    const auto call = [&]<bool is_mixed, int corners>() {
      return body.template operator()<Real, IsComplex::value, HasDecay::value, is_mixed, corners>();
    };
    const bool is_linear = specialization.integer("CORNERS") == 3;
    if (specialization.integer("IS_MIXED") != 0)
      return is_linear ? call.template operator()<true, 3>() : call.template operator()<true, 1>();
    return is_linear ? call.template operator()<false, 3>() : call.template operator()<false, 1>();
  });
}

}  // namespace fieldline::bem
