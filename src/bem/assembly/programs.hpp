#pragma once

// The programs of the boundary element method.

#include "fieldline/base/lists.hpp"
#include "fieldline/bem/equation.hpp"
#include "fieldline/device/either_precision.hpp"

namespace fieldline::bem {

#include "bem/kernels/layout.h"
// It continues the settings of the above.
#include "bem/kernels/compressed_layout.h"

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

/// The kind of numbers in a compressed operator, and where they are.
struct Arithmetic {
  Device device;
  Equation equation;
  bool is_complex;
  Precision precision;

  [[nodiscard]] int parts() const { return is_complex ? 2 : 1; }

  /// For `compressed_program`.
  [[nodiscard]] Specialization specialization(int vectors = 1, bool has_dipoles = true) const {
    Specialization chosen = specialize_green(equation, is_complex, precision);
    chosen.define("VECTORS", vectors).define("HAS_DIPOLES", has_dipoles ? 1 : 0);
    chosen.definitions["FL_UNROLL_SOURCES"] = "_Pragma(\"unroll 2\")";
    chosen.definitions["FL_UNROLL_COLUMNS"] = "_Pragma(\"unroll 8\")";
    return chosen;
  }
  [[nodiscard]] KernelSet kernels(int vectors = 1, bool has_dipoles = true) const {
    return {device, compressed_program(), specialization(vectors, has_dipoles)};
  }
  [[nodiscard]] Reals upload(std::span<const double> values) const { return {device, precision, values}; }
  [[nodiscard]] Reals zeros(std::size_t entries) const { return {device, precision, entries * parts()}; }
};

/// `count` groups.
[[nodiscard]] inline Grid teams(std::size_t count, std::size_t items = LEAF) {
  return {{count, 1, 1}, {items, 1, 1}};
}

[[nodiscard]] inline int padded(int count) { return pieces<int>(count, LANE_PADDING) * LANE_PADDING; }

}  // namespace fieldline::bem
