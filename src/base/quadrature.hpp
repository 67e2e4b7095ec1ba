#pragma once

#include <array>
#include <vector>

namespace fieldline {

struct LinePoint {
  double position, weight;
};

/// The Gauss-Legendre rule on [0, 1], exact to degree 2 * points - 1. The weights sum to 1.
[[nodiscard]] std::vector<LinePoint> gauss_rule(int points);

struct TrianglePoint {
  std::array<double, 3> barycentric;
  double weight;
};

/// The smallest symmetric rule that is exact to `degree`, at most 10. Its points are interior, and its
/// weights are positive and sum to 1.
[[nodiscard]] std::vector<TrianglePoint> triangle_rule(int degree);

}  // namespace fieldline
