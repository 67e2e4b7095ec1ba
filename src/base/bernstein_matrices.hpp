#pragma once

// Matrices between the Bernstein coefficients of a polynomial on the tetrahedron and its values at points.
// They are small, so multiply them by `lazyProduct`: Eigen's blocked product takes seconds to compile.

#include <Eigen/Core>
#include <span>

#include "fieldline/base/bernstein.hpp"

namespace fieldline {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A row for each point, and a column for each polynomial of the basis.
[[nodiscard]] Matrix basis_values(int degree, std::span<const TetrahedronPoint> points);
/// The same for the derivative along the reference axis 0, 1 or 2.
[[nodiscard]] Matrix basis_slopes(int degree, std::span<const TetrahedronPoint> points, int axis);
/// From values at as many nodes as the basis has polynomials, to values at `points`.
[[nodiscard]] Matrix interpolation(int degree, std::span<const TetrahedronPoint> nodes,
                                   std::span<const TetrahedronPoint> points);
/// By LAPACK. Throws RunError where the matrix is singular.
[[nodiscard]] Matrix inverse(Matrix matrix);

/// The least-squares fit of a basis to values at weighted points.
struct Projection {
  Projection() = default;
  /// `basis` is as `basis_values`.
  Projection(const Matrix& basis, std::span<const double> weights);

  /// From the values to the coefficients.
  [[nodiscard]] Matrix matrix() const { return inverse_mass.lazyProduct(moments); }

  Matrix moments;  ///< from the values to their weighted sums with each polynomial
  Matrix inverse_mass;
};

/// Row by row.
[[nodiscard]] inline std::span<const double> entries_of(const Matrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

/// One row times a column of anything that can be scaled and added, such as points or fields.
template <class Column>
[[nodiscard]] auto row_times(const Matrix& matrix, int row, const Column& column) {
  auto sum = matrix(row, 0) * column[0];
  for (int k = 1; k < matrix.cols(); ++k) sum = sum + matrix(row, k) * column[k];
  return sum;
}
template <class Column>
[[nodiscard]] auto times(const Matrix& matrix, const Column& column) {
  std::vector<decltype(row_times(matrix, 0, column))> product(matrix.rows());
  for (int row = 0; row < matrix.rows(); ++row) product[row] = row_times(matrix, row, column);
  return product;
}

}  // namespace fieldline
