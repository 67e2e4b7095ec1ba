#include "base/quadrature.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "base/lapack.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {
namespace {

/// For the weight (1 - x)^a x^b on [0, 1], by Golub and Welsch's eigenproblem. The weights sum to 1.
std::vector<LinePoint> gauss_jacobi_rule(lapack_int count, double a, double b) {
  if (count == 0) return {};
  std::vector<double> diagonal(count), beside(count), vectors(count * count), work(2 * count);
  for (int n = 0; n < count; ++n) {
    const double s = 2 * n + a + b, m = n + 1;
    diagonal[n] = a == b ? 0 : (b * b - a * a) / (s * (s + 2));
    beside[n] = 2 / (s + 2) * std::sqrt(m * (m + a) * (m + b) * (m + a + b) / ((s + 1) * (s + 3)));
  }
  lapack_int info = 0;
  LAPACK_dstev("V", &count, diagonal.data(), beside.data(), vectors.data(), &count, work.data(), &info);
  std::vector<LinePoint> rule(count);
  for (int n = 0; n < count; ++n) rule[n] = {(diagonal[n] + 1) / 2, vectors[n * count] * vectors[n * count]};
  return rule;
}

/// Each further corner makes a cone over the rule so far.
SimplexRule conical_rule(int count, std::span<const int> corners) {
  SimplexRule rule{{{}}, {1}};
  rule.points[0][corners[0]] = 1;
  for (int dimension = 1; dimension < count_of(corners); ++dimension) {
    SimplexRule cone;
    for (const auto [height, weight] : gauss_jacobi_rule(count, dimension - 1, 0))
      for (int k = 0; k < count_of(rule.points); ++k) {
        TetrahedronPoint& point = cone.points.emplace_back(rule.points[k]);
        for (double& coordinate : point) coordinate *= 1 - height;
        point[corners[dimension]] = height;
        cone.weights.push_back(rule.weights[k] * weight / dimension);
      }
    rule = std::move(cone);
  }
  return rule;
}

/// A weighted mean of the node's images on the sides of the simplex that the bits of `corners` span.
TetrahedronPoint recursive_node(const Exponents& a, unsigned corners,
                                const std::vector<std::vector<double>>& lines) {
  int degree = 0;
  for (int corner = 0; corner < 4; ++corner) degree += (corners >> corner & 1) != 0 ? a[corner] : 0;
  TetrahedronPoint node{};
  for (int corner = 0; corner < 4; ++corner) {
    if ((corners >> corner & 1) == 0) continue;
    if (a[corner] == degree) {
      TetrahedronPoint vertex{};
      vertex[corner] = 1;
      return vertex;
    }
    const TetrahedronPoint image = recursive_node(a, corners & ~(1U << corner), lines);
    for (int k = 0; k < 4; ++k) node[k] += lines[degree][degree - a[corner]] * image[k];
  }
  const double total = std::accumulate(node.begin(), node.end(), 0.0);
  for (double& coordinate : node) coordinate /= total;
  return node;
}

}  // namespace

std::vector<LinePoint> gauss_rule(int points) {
  std::vector<LinePoint> rule(points);
  for (int i = 0; i < points; ++i) {
    double x = -std::cos(pi * (i + 0.75) / (points + 0.5)), slope = 1;
    for (int newton_step = 0; newton_step < 6; ++newton_step) {
      double legendre = x, before = 1;
      for (int n = 2; n <= points; ++n)
        before = std::exchange(legendre, ((2 * n - 1) * x * legendre - (n - 1) * before) / n);
      slope = points * (x * legendre - before) / (x * x - 1);
      x -= legendre / slope;
    }
    rule[i] = {(x + 1) / 2, 1 / ((1 - x * x) * slope * slope)};
  }
  return rule;
}

SimplexRule tetrahedron_rule(int count) { return conical_rule(count, std::array{0, 1, 2, 3}); }

SimplexRule face_rule(int count, int face) {
  std::vector corners{0, 1, 2, 3};
  std::erase(corners, face);
  return conical_rule(count, corners);
}

std::vector<TetrahedronPoint> lobatto_nodes(int degree) {
  std::vector<std::vector<double>> lines(degree + 1, {0.0});
  for (int n = 1; n <= degree; ++n) {
    for (const LinePoint& point : gauss_jacobi_rule(n - 1, 1, 1)) lines[n].push_back(point.position);
    lines[n].push_back(1);
  }
  std::vector<TetrahedronPoint> nodes;
  for (const Exponents& a : basis_exponents(degree)) nodes.push_back(recursive_node(a, 0b1111, lines));
  return nodes;
}

}  // namespace fieldline
