#pragma once

// The reference element's dense matrices, and the passage between fields and their covariant components.

#include "base/bernstein_matrices.hpp"
#include "base/quadrature.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// Points, with the matrices from Bernstein coefficients to values there, and back.
struct PointBasis {
  std::vector<TetrahedronPoint> points;
  Matrix to_points, from_points;
};

struct ReferenceElement {
  /// Throws InputError unless the order is 1 to 6.
  explicit ReferenceElement(int its_order);

  int order, size;
  Matrix inverse_mass;
  PointBasis nodes;
  /// It is exact for the mass matrix, and the way back is the projection.
  PointBasis quadrature;
  std::vector<double> weights;
};

/// J^T A^-1 J / det J, as its entries xx, yy, zz, xy, xz and yz. A is the diagonal matrix of the anisotropy.
[[nodiscard]] std::array<double, 6> metric_of(const Chart& chart, Vec3 anisotropy = {1, 1, 1});

/// What the solver holds: J^T E and J^T Z0 H.
[[nodiscard]] inline Fields to_covariant(const Chart& chart, const Fields& fields) {
  return {dots(chart.tangents, fields.e), dots(chart.tangents, vacuum_impedance * fields.h)};
}
[[nodiscard]] inline Fields from_covariant(const std::array<Vec3, 3>& gradients, const Fields& held) {
  return {combined(gradients, held.e), combined(gradients, held.h) / vacuum_impedance};
}

/// The kernels keep E and H side by side, and their components `pitch` apart.
inline void store_fields(const Fields& fields, double* to, std::ptrdiff_t pitch = 2) {
  for (int axis = 0; axis < 3; ++axis) {
    to[axis * pitch] = fields.e[axis];
    to[axis * pitch + 1] = fields.h[axis];
  }
}
[[nodiscard]] inline Fields load_fields(const double* from, std::ptrdiff_t pitch = 2) {
  return {{from[0], from[pitch], from[2 * pitch]}, {from[1], from[pitch + 1], from[2 * pitch + 1]}};
}

}  // namespace fieldline::dg
