#pragma once

// Which quadrature rule a triangle needs.

#include <array>
#include <vector>

#include "base/quadrature.hpp"
#include "bem/assembly/programs.hpp"
#include "bem/spaces/coordinates.hpp"
#include "fieldline/bem/space.hpp"

namespace fieldline::bem {

/// The degree of each symmetric rule.
inline constexpr std::array<int, RULE_COUNT> rule_degrees{2, 4, 5, 6, 8, 10};

[[nodiscard]] const std::vector<TrianglePoint>& symmetric_rule(int rule);

class Accuracy {
 public:
  /// `derivatives` counts those of the Green's function in the integrand, and `basis` is the most demanding
  /// one.
  Accuracy(const Options& options, const Equation& equation, int derivatives, Basis basis);

  /// The distance from the centroid beyond which a rule suffices on a triangle.
  struct Reach {
    double radii = 0;
    double largest_radius = 0;  ///< on which the rule resolves the wave
    double beyond = 0;          ///< added for a larger triangle: where the wave has died away, or infinity

    [[nodiscard]] double of(double radius) const {
      return radii * radius + (radius > largest_radius ? beyond : 0);
    }
  };
  [[nodiscard]] const Reach& reach(int rule) const { return reaches_[rule]; }

  /// The rule for far pairs with which far and near pairs together cost least, where `fraction` of all pairs
  /// are integrated.
  [[nodiscard]] int cheapest_far_rule(const Layout& test, const Layout& trial, double fraction) const;

  /// The kernels' settings, without coefficients and homogeneity.
  [[nodiscard]] std::vector<double> settings(const LocalCoordinates& coordinates) const;

 private:
  Complex wavenumber_;
  double cell_tolerance_;
  std::array<Reach, RULE_COUNT> reaches_;
};

/// The symmetric rules and the tensor rules, for kernels/cells.h.
[[nodiscard]] Host::SquareRules upload_square_rules(const Device& device, Precision precision);

}  // namespace fieldline::bem
