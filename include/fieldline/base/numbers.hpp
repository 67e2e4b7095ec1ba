#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <iterator>
#include <numbers>
#include <string_view>

namespace fieldline {

using Complex = std::complex<double>;

inline constexpr double pi = std::numbers::pi;
/// In F/m (CODATA 2018).
inline constexpr double vacuum_permittivity = 8.8541878128e-12;

enum class Precision { float32, float64 };

/// "single" or "double", as case files and summaries spell it.
constexpr std::string_view name_of(Precision precision) {
  return precision == Precision::float32 ? "single" : "double";
}

constexpr std::size_t size_of(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// Calls `body` with a float or a double, so that one generic lambda serves both precisions.
template <class Body>
decltype(auto) with_precision(Precision precision, Body&& body) {
  if (precision == Precision::float32) return body(float{});
  return body(double{});
}

/// The size of a container whose items are indexed by `int`, as mesh entities are.
template <class Container>
constexpr int count_of(const Container& container) {
  return static_cast<int>(std::size(container));
}

/// How many pieces of `size` cover `count` items.
template <class Integer>
constexpr Integer pieces(Integer count, Integer size) {
  return (count + size - 1) / size;
}

/// Spread evenly over 0 to 1, without a period that a signal or a grid could share.
[[nodiscard]] inline double scattered(double n) { return std::fmod(n * std::numbers::phi, 1); }

}  // namespace fieldline
