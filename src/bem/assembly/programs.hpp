#pragma once

// The programs of the boundary element method.

#include "fieldline/base/lists.hpp"
#include "fieldline/bem/equation.hpp"
#include "fieldline/device/either_precision.hpp"

namespace fieldline::bem {

#include "bem/kernels/layout.h"

struct Host : HostTypes {
#include "bem/kernels/parameters.h"
};

[[nodiscard]] inline Host::IndexLists upload_lists(const Device& device, const Lists& lists) {
  return {device.upload(lists.starts), device.upload(lists.items)};
}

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

}  // namespace fieldline::bem
