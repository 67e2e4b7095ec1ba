#pragma once

// What the host code of compressed operators shares with their kernels.

#include "bem/assembly/programs.hpp"

namespace fieldline::bem {

#include "bem/kernels/compressed_layout.h"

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
};

[[nodiscard]] inline Grid teams(std::size_t count, std::size_t items = LEAF) {
  return {{count, 1, 1}, {items, 1, 1}};
}

}  // namespace fieldline::bem
