#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldline/base/numbers.hpp"
#include "fieldline/base/progress.hpp"
#include "fieldline/base/vec3.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline::bem {

using Vector = std::vector<Complex>;

/// A Green's function exp(i k r) / (4 pi r), for time dependence exp(-i omega t).
class Equation {
 public:
  [[nodiscard]] static Equation laplace() { return {0, false}; }
  /// `wavenumber` is in 1/m. A positive imaginary part damps the wave.
  [[nodiscard]] static Equation helmholtz(Complex wavenumber) { return {wavenumber, true}; }
  /// exp(-decay r) / (4 pi r)
  [[nodiscard]] static Equation modified_helmholtz(double decay) { return {{0, decay}, false}; }

  [[nodiscard]] Complex wavenumber() const { return wavenumber_; }
  [[nodiscard]] bool is_complex() const { return is_complex_; }

 private:
  Equation(Complex wavenumber, bool is_complex) : wavenumber_(wavenumber), is_complex_(is_complex) {}

  Complex wavenumber_;
  bool is_complex_;
};

struct Options {
  /// The relative error allowed in an operator, in the Frobenius norm and in products with smooth vectors, or
  /// in a potential. From 1e-10 to 0.1; single precision reaches about 1e-5.
  double tolerance = 1e-4;
  Precision precision = Precision::float64;
  Progress progress = {};
  /// Whether solvers and potentials work with compressed operators. By default they do where that is sooner,
  /// or where a dense matrix does not fit.
  std::optional<bool> compression = {};

  /// For a step that takes the fraction `from` to `to` of the work.
  [[nodiscard]] Options part(double from, double to) const {
    return {tolerance, precision, progress.part(from, to), compression};
  }
};

/// A complex scalar field at one point.
struct FieldSample {
  Complex value;
  std::array<Complex, 3> gradient;
};

/// G(x, y) and its gradient by x, on the host.
[[nodiscard]] FieldSample green(const Equation& equation, Vec3 x, Vec3 y);

/// G(x[i], y[i]) for each i. Where two points coincide, the sample is not finite.
[[nodiscard]] std::vector<FieldSample> green_on_pairs(const Device& device, const Equation& equation,
                                                      std::span<const Vec3> x, std::span<const Vec3> y,
                                                      Precision precision = Precision::float64);

/// G(x[i], y[j]) at index i * y.size() + j.
[[nodiscard]] std::vector<FieldSample> green_on_grid(const Device& device, const Equation& equation,
                                                     std::span<const Vec3> x, std::span<const Vec3> y,
                                                     Precision precision = Precision::float64);

}  // namespace fieldline::bem
