#pragma once

// Which quadrature rule a triangle needs.

#include <array>
#include <vector>

#include "bem/frame.hpp"
#include "bem/programs.hpp"
#include "fieldline/bem/space.hpp"

namespace fieldline::bem {

/// The degree of each symmetric rule.
inline constexpr std::array<int, RULE_COUNT> rule_degrees{2, 4, 5, 6, 8, 10};

class Accuracy {
 public:
  /// `derivatives` counts those of the Green's function in the integrand, and `basis` is the most demanding one.
  Accuracy(const Options& options, const Equation& equation, int derivatives, Basis basis);

  /// The distance from the centroid beyond which `rule` suffices on a triangle. It is infinite where the triangle
  /// is too large for that rule at this wavenumber.
  [[nodiscard]] double reach(int rule, double radius) const;
  [[nodiscard]] bool resolves_wave(int rule, double radius) const { return radius <= largest_radii_[rule]; }

  /// The rule for far pairs with which far and near pairs together cost least.
  [[nodiscard]] int cheapest_far_rule(const Layout& test, const Layout& trial) const;

  /// The kernels' settings, without coefficients and homogeneity.
  [[nodiscard]] std::vector<double> settings(const Frame& frame) const;

 private:
  Complex wavenumber_;
  double pair_tolerance_, cell_tolerance_;
  std::array<double, RULE_COUNT> reaches_{};  ///< in radii
  std::array<double, RULE_COUNT> largest_radii_{};
};

/// The rules on the unit square that kernels/cells.h reads.
struct RuleTable {
  std::vector<double> values;
  std::vector<int> index;
};

[[nodiscard]] const RuleTable& rule_table();

}  // namespace fieldline::bem
