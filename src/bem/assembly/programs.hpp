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
struct LeafKernels;
struct CompressedKernels;

[[nodiscard]] Program far_program();
[[nodiscard]] Program near_program();
[[nodiscard]] Program setup_program();
[[nodiscard]] Program field_program();
[[nodiscard]] Program dense_program();
[[nodiscard]] Program leaf_program();
[[nodiscard]] Program compressed_program();

/// With the definitions that physics/green.h needs.
[[nodiscard]] Specialization specialize_green(const Equation& equation, bool is_complex, Precision precision);

/// With those that kernels/far.h needs as well. `rule` is that of physics/far_pair.h.
[[nodiscard]] Specialization specialize_far(Specialization specialization, std::span<const double> rule,
                                            bool has_curls);

/// Calls `body(Real(), is_complex, has_decay)` with the last two as std::bool_constant. An instruction set
/// that need only be right has the kernels with decay alone, which serve without it too.
template <class Body>
NativeKernel with_green_options(const Specialization& specialization, Body&& body) {
  return with_precision(specialization.precision, [&](auto number) {
    const auto call = [&](auto is_complex) {
#ifndef FIELDLINE_FEW_KERNELS
      if (specialization.integer("HAS_DECAY") == 0) return body(number, is_complex, std::false_type());
#endif
      return body(number, is_complex, std::true_type());
    };
    return specialization.integer("IS_COMPLEX") != 0 ? call(std::true_type()) : call(std::false_type());
  });
}

/// Calls `body.template operator()<Real, IS_COMPLEX, HAS_DECAY, IS_MIXED, CORNERS>()`. With decay the
/// exponential takes most of the time, so the mixed kernels serve all operators.
template <class Body>
NativeKernel with_operator_options(const Specialization& specialization, Body&& body) {
  return with_green_options(
      specialization, [&]<class Real, class IsComplex, class HasDecay>(Real, IsComplex, HasDecay) {
        const auto call = [&]<bool is_mixed, int corners>() {
          return body.template operator()<Real, IsComplex::value, HasDecay::value, is_mixed, corners>();
        };
        const bool is_linear = specialization.integer("CORNERS") == 3;
        if constexpr (!HasDecay::value)
          if (specialization.integer("IS_MIXED") == 0)
            return is_linear ? call.template operator()<false, 3>() : call.template operator()<false, 1>();
        return is_linear ? call.template operator()<true, 3>() : call.template operator()<true, 1>();
      });
}

}  // namespace fieldline::bem
