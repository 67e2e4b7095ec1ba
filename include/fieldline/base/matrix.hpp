#pragma once

#include <span>
#include <vector>

namespace fieldline {

/// A small dense matrix on the host, stored by rows.
struct Matrix {
  int rows = 0, columns = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(int row_count, int column_count)
      : rows(row_count), columns(column_count), values(static_cast<std::size_t>(rows) * columns) {}

  double& operator()(int row, int column) { return values[row * columns + column]; }
  double operator()(int row, int column) const { return values[row * columns + column]; }

  /// One row times a column of anything that can be scaled and added.
  template <class Column>
  [[nodiscard]] auto row_times(int row, const Column& column) const {
    auto sum = (*this)(row, 0) * column[0];
    for (int k = 1; k < columns; ++k) sum = sum + (*this)(row, k) * column[k];
    return sum;
  }
  template <class Column>
  [[nodiscard]] auto times(const Column& column) const {
    std::vector<decltype(row_times(0, column))> product(rows);
    for (int row = 0; row < rows; ++row) product[row] = row_times(row, column);
    return product;
  }
};

[[nodiscard]] Matrix operator*(const Matrix& left, const Matrix& right);
[[nodiscard]] Matrix transposed(const Matrix& matrix);
/// Throws RunError where the matrix is singular.
[[nodiscard]] Matrix inverse(Matrix matrix);

}  // namespace fieldline
