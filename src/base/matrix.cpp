#include "fieldline/base/matrix.hpp"

#include "base/lapack.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline {

Matrix operator*(const Matrix& left, const Matrix& right) {
  Matrix product(left.rows, right.columns);
  for (int row = 0; row < left.rows; ++row)
    for (int k = 0; k < left.columns; ++k)
      for (int column = 0; column < right.columns; ++column)
        product(row, column) += left(row, k) * right(k, column);
  return product;
}

Matrix transposed(const Matrix& matrix) {
  Matrix turned(matrix.columns, matrix.rows);
  for (int i = 0; i < matrix.rows; ++i)
    for (int j = 0; j < matrix.columns; ++j) turned(j, i) = matrix(i, j);
  return turned;
}

Matrix inverse(Matrix matrix) {
  const lapack_int n = matrix.rows;
  Matrix solution(n, n);
  for (int i = 0; i < n; ++i) solution(i, i) = 1;
  std::vector<lapack_int> pivots(n);
  lapack_int info = 0;
  LAPACK_dgesv(&n, &n, matrix.values.data(), &n, pivots.data(), solution.values.data(), &n, &info);
  if (info != 0) throw RunError("a matrix of {} rows is singular", n);
  return solution;
}

}  // namespace fieldline
