#pragma once

// Buffers and kernels whose precision is chosen at run time, for host code that is compiled once.

#include <variant>

#include "fieldline/device/device.hpp"

namespace fieldline {

/// Floats or doubles on a device, which the host sees as doubles.
class Reals {
 public:
  Reals() = default;
  /// Zeros.
  Reals(const Device& device, Precision precision, std::size_t count);
  Reals(const Device& device, Precision precision, std::span<const double> values);
  /// Shares the memory.
  Reals(Precision precision, Memory memory) : precision_(precision), memory_(std::move(memory)) {}

  [[nodiscard]] std::size_t size() const { return memory_.bytes() / size_of(precision_); }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  void write(std::span<const double> from, std::size_t first = 0) const;
  void read(std::span<double> to, std::size_t first = 0) const;
  [[nodiscard]] std::vector<double> download() const;

 private:
  Precision precision_ = Precision::float64;
  Memory memory_;
};

/// A kernel whose parameters `double` and `Reals` take the precision of its specialization. Others are whole
/// numbers, or buffers of them.
template <class... Parameters>
class RealKernel {
 public:
  RealKernel(const Device& device, const Program& program, const std::string& name,
             const Specialization& specialization)
      : kernel_(with_precision(specialization.precision, [&]<class Real>(Real) {
          return Either(std::in_place_index<std::is_same_v<Real, double>>,
                        device.kernel<Signature<Real>>(program, name, specialization));
        })) {}

  void operator()(const Grid& grid, const Parameters&... arguments) const { launch(arguments..., grid); }
  void operator()(const Queue& queue, const Grid& grid, const Parameters&... arguments) const {
    launch(arguments..., queue, grid);
  }

 private:
  template <class... Where>
  void launch(const Parameters&... arguments, const Where&... where) const {
    if (kernel_.index() == 0)
      std::get<0>(kernel_)(where..., as<float>(arguments)...);
    else
      std::get<1>(kernel_)(where..., as<double>(arguments)...);
  }

  template <class Real, class T>
  static auto as(const T& argument) {
    if constexpr (std::is_same_v<T, Reals>)
      return Buffer<Real>(argument.memory());
    else
      return std::conditional_t<std::is_same_v<T, double>, Real, T>(argument);
  }
  template <class T>
  static T declared(T number);
  template <class T>
  static Out<T> declared(Buffer<T> buffer);

  template <class Real>
  using Signature = void(decltype(declared(as<Real>(std::declval<Parameters>())))...);
  using Either = std::variant<Kernel<Signature<float>>, Kernel<Signature<double>>>;

  Either kernel_;
};

}  // namespace fieldline
