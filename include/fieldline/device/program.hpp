#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fieldline/base/files.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// What a kernel is built for: the precision of `real`, and preprocessor definitions.
struct Specialization {
  Precision precision = Precision::float64;
  std::map<std::string, std::string> definitions = {};

  Specialization& define(const std::string& name, long long value);
  /// The value of an integer definition. Throws DeviceError where it is missing.
  [[nodiscard]] long long integer(const std::string& name) const;
};

/// The shape of a launch: groups of work items, along up to three axes.
struct Grid {
  std::array<std::size_t, 3> groups{1, 1, 1};
  std::array<std::size_t, 3> group_size{1, 1, 1};

  /// At least `items` work items along the first axis. The kernel must ignore those past the end.
  static Grid covering(std::size_t items, std::size_t group_size = 128) {
    return {{pieces(items, group_size), 1, 1}, {group_size, 1, 1}};
  }
};

/// How one argument is passed, as far as the host and a compiled kernel can compare it.
struct Parameter {
  bool is_buffer = false;
  bool is_floating = false;  ///< of the value, or of the buffer's elements
  std::size_t size = 0;      ///< likewise, in bytes; 0 for a buffer of any type

  /// What travels to a kernel: the number, or the buffer's handle.
  [[nodiscard]] std::size_t argument_bytes() const { return is_buffer ? sizeof(void*) : size; }
  friend bool operator==(const Parameter&, const Parameter&) = default;
};

/// A kernel compiled ahead of time for the CPU; native.hpp makes these. `run` gets the address of each
/// argument.
struct NativeKernel {
  std::function<void(const Grid&, std::span<const void* const>)> run;
  std::vector<Parameter> parameters;

  explicit operator bool() const { return run != nullptr; }
};

/// Kernels in the kernel language of docs/device.md, in the two forms that the back ends need.
struct Program {
  /// Compiled in this order at run time on CUDA and OpenCL. Build errors cite these names.
  std::vector<EmbeddedFile> files;
  /// Finds a kernel for the CPU, which has no run-time compiler. It returns an empty one for an unknown name.
  std::function<NativeKernel(std::string_view name, const Specialization&)> native = {};
};

}  // namespace fieldline
