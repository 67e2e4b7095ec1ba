#pragma once

// Quadrature and interpolation points on the reference line, triangle and tetrahedron.

#include <span>

#include "fieldline/base/bernstein.hpp"

namespace fieldline {

struct LinePoint {
  double position, weight;
};

/// The Gauss-Legendre rule on [0, 1], exact to degree 2 * points - 1. The weights sum to 1.
[[nodiscard]] std::vector<LinePoint> gauss_rule(int points);

/// The weight of one node's value at a place, in the polynomial through all nodes.
[[nodiscard]] inline double lagrange_weight(std::span<const double> nodes, int own, double place) {
  double weight = 1;
  for (int other = 0; other < static_cast<int>(nodes.size()); ++other)
    if (other != own) weight *= (place - nodes[other]) / (nodes[own] - nodes[other]);
  return weight;
}

struct TrianglePoint {
  std::array<double, 3> barycentric;
  double weight;
};

/// The smallest symmetric rule that is exact to `degree`, at most 10. Its points are interior, and its
/// weights are positive and sum to 1.
[[nodiscard]] std::vector<TrianglePoint> triangle_rule(int degree);

/// Weights are positive and sum to the measure in reference coordinates: 1/6, or 1/2 on a face.
struct SimplexRule {
  std::vector<TetrahedronPoint> points;
  std::vector<double> weights;
};

/// A product of Gauss-Jacobi rules with `count` cubed interior points, exact to degree 2 count - 1.
[[nodiscard]] SimplexRule tetrahedron_rule(int count);
/// The same with `count` squared points on the face opposite the corner `face`.
[[nodiscard]] SimplexRule face_rule(int count, int face);

/// A rule with far fewer points, which is exact to `degree`, at most 12.
[[nodiscard]] SimplexRule symmetric_tetrahedron_rule(int degree);

/// Well-conditioned interpolation nodes, in the order of `basis_exponents`. They are Gauss-Lobatto's along
/// each edge, and follow the recursion of T. Isaac, SIAM J. Sci. Comput. 42 (2020) A4046.
[[nodiscard]] std::vector<TetrahedronPoint> lobatto_nodes(int degree);

}  // namespace fieldline
