#pragma once

// Products and eigenvalues of matrices of any size, by BLAS and LAPACK.

#include <span>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline::shape_model {

/// Some rows of a matrix that is stored by columns.
struct Block {
  double* first;
  int rows, columns, stride;

  [[nodiscard]] Block some_rows(int from, int count) const { return {first + from, count, columns, stride}; }
  [[nodiscard]] Block first_columns(int count) const { return {first, rows, count, stride}; }
  [[nodiscard]] std::span<double> column(int index) const {
    return {first + std::ptrdiff_t{index} * stride, static_cast<std::size_t>(rows)};
  }
};

/// Zeros at first.
struct Columns : Block {
  Columns(int row_count, int column_count)
      : Block{nullptr, row_count, column_count, row_count},
        values_(std::size_t{1} * row_count * column_count) {
    first = values_.data();
  }
  Columns(Columns&&) = default;
  Columns& operator=(Columns&&) = default;

 private:
  std::vector<double> values_;
};

enum class Transposed { neither, left, right };
/// product = left * right, of which one may be transposed.
void multiply(Block left, Block right, Block product, Transposed transposed = Transposed::neither);

/// Of a symmetric matrix, in descending order, without those that are rounding errors beside the first. Their
/// vectors replace its first columns. One that is diagonal already keeps its order, so that the modes of a
/// saved model stay as they were.
[[nodiscard]] std::vector<double> decompose(Block matrix);

/// For a symmetric, positive definite matrix, which is overwritten. The solution replaces the right side.
void solve_positive(Block matrix, std::span<double> right_side);

/// Divides each column by the square root of its value.
void divide_by_roots(Block vectors, std::span<const double> values);

[[nodiscard]] inline std::span<const double> coordinates_of(std::span<const Vec3> points) {
  return {reinterpret_cast<const double*>(points.data()), 3 * points.size()};
}

}  // namespace fieldline::shape_model
