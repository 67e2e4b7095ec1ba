#pragma once

#include <string>

#include "fieldline/device/native.hpp"

namespace fieldline::dg {

template <class Scalar>
struct KernelLayout {
  using scalar = Scalar;
#include "dg/kernels/layout.h"
};

/// For the constants, and the tables in double precision.
using Shared = KernelLayout<double>;

/// Elements in a batch on the CPU.
inline constexpr int cpu_lanes = 8;

/// For orders 1 to `most_order`, in float or double.
template <class Scalar>
[[nodiscard]] const typename KernelLayout<Scalar>::Tables& tables_of(int order);

/// The same as an initialiser in C.
[[nodiscard]] std::string tables_as_text(int order);

}  // namespace fieldline::dg
