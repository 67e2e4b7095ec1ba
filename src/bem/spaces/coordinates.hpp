#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "fieldline/bem/equation.hpp"
#include "fieldline/device/either_precision.hpp"

namespace fieldline::bem {

/// One pass over a shorter vector takes less time than waking the threads.
inline constexpr int least_parallel_size = 20000;

/// The kernels' coordinates: about the middle of the geometry, in a unit that is a power of two near its
/// size. Neither a distant origin nor nanometres then cost single precision its digits or its range.
struct LocalCoordinates {
  LocalCoordinates() = default;
  explicit LocalCoordinates(const Bounds& bounds)
      : origin(bounds.center()),
        unit(bounds.diagonal() > 0 ? std::ldexp(1.0, std::ilogb(bounds.diagonal())) : 1) {}

  [[nodiscard]] Vec3 to_local(Vec3 point) const { return (point - origin) / unit; }

  Vec3 origin;
  double unit = 1;
};

/// With unspecified contents.
inline Reals allocate_reals(const Device& device, Precision precision, std::size_t count) {
  return {precision, device.allocate<std::byte>(count * size_of(precision)).memory()};
}

/// Stores a point at `to`, and `gap` numbers later what single precision loses of it.
inline void store_with_remainder(double* to, int gap, Vec3 point) {
  for (int axis = 0; axis < 3; ++axis) {
    const volatile auto rounded = static_cast<float>(point[axis]);  // or the vectoriser drops the rounding
    to[axis] = point[axis];
    to[gap + axis] = point[axis] - rounded;
  }
}

/// Six numbers a point: its local coordinates, and their remainders.
inline Reals upload_points(const Device& device, Precision precision, std::span<const Vec3> points,
                           const LocalCoordinates& coordinates) {
  std::vector<double> packed(6 * points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    store_with_remainder(&packed[6 * i], 3, coordinates.to_local(points[i]));
  return {device, precision, packed};
}

/// Complex numbers as (re, im), or as their real parts alone.
template <class Real = double>
std::vector<Real> to_parts(std::span<const Complex> values, bool is_complex) {
  std::vector<Real> parts;
  parts.reserve(values.size() * (is_complex ? 2 : 1));
  for (const Complex& value : values) {
    parts.push_back(static_cast<Real>(value.real()));
    if (is_complex) parts.push_back(static_cast<Real>(value.imag()));
  }
  return parts;
}

template <class Real>
Vector from_parts(const std::vector<Real>& parts, bool is_complex) {
  Vector values(parts.size() / (is_complex ? 2 : 1));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = is_complex ? Complex(parts[2 * i], parts[2 * i + 1]) : Complex(parts[i]);
  return values;
}

/// About the largest entry, or 1. Divided by this, the vectors of a Krylov method lie in the range of single
/// precision.
inline double power_of_two_near(std::span<const Complex> values) {
  double largest = 0;
  for (const Complex& value : values)
    largest = std::max(largest, std::max(std::abs(value.real()), std::abs(value.imag())));
  return largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

/// Each vector times the factors, entry by entry.
template <class Factor>
std::vector<Vector> times(std::vector<Vector> vectors, const std::vector<Factor>& factors) {
  for (Vector& x : vectors) {
#pragma omp parallel for if (x.size() > least_parallel_size)
    for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors[i];
  }
  return vectors;
}

inline bool has_imaginary_part(std::span<const Complex> values) {
  return std::any_of(values.begin(), values.end(), [](Complex value) { return value.imag() != 0; });
}

}  // namespace fieldline::bem
