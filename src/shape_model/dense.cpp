#include "shape_model/dense.hpp"

#include "base/lapack.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::shape_model {
namespace {

/// Diagonal and descending, but for rounding.
bool is_decomposed(Block matrix) {
  const double rounding = 1e-12 * matrix.first[0];
  for (int n = 1; n < matrix.columns; ++n) {
    const std::span<double> column = matrix.column(n);
    if (column[n] > matrix.column(n - 1)[n - 1] + rounding ||
        std::ranges::any_of(column.first(n), [&](double entry) { return std::abs(entry) > rounding; }))
      return false;
  }
  return true;
}

std::vector<double> take_diagonal(Block matrix) {
  std::vector<double> values(matrix.columns);
  for (int n = 0; n < matrix.columns; ++n) {
    values[n] = std::min(matrix.column(n)[n], n > 0 ? values[n - 1] : Bounds::infinity);
    std::ranges::fill(matrix.column(n), 0);
    matrix.column(n)[n] = 1;
  }
  return values;
}

std::vector<double> find_eigenvectors(Block matrix) {
  const lapack_int size = matrix.rows, work_size = 1 + 64 * size + 2 * size * size, index_size = 3 + 5 * size;
  std::vector<double> values(size), work(work_size);
  std::vector<lapack_int> index_work(index_size);
  lapack_int info = 0;
  LAPACK_dsyevd("V", "L", &size, matrix.first, &matrix.stride, values.data(), work.data(), &work_size,
                index_work.data(), &index_size, &info);
  if (info != 0) throw RunError("the eigenvalues of a covariance of {} rows did not converge", size);
  std::ranges::reverse(values);
  for (int n = 0; n < size / 2; ++n) std::ranges::swap_ranges(matrix.column(n), matrix.column(size - 1 - n));
  return values;
}

}  // namespace

void multiply(Block left, Block right, Block product, Transposed transposed) {
  const double one = 1, zero = 0;
  dgemm_(transposed == Transposed::left ? "T" : "N", transposed == Transposed::right ? "T" : "N",
         &product.rows, &product.columns, transposed == Transposed::left ? &left.rows : &left.columns, &one,
         left.first, &left.stride, right.first, &right.stride, &zero, product.first, &product.stride, 1, 1);
}

std::vector<double> decompose(Block matrix) {
  if (matrix.rows == 0) return {};
  std::vector<double> values = is_decomposed(matrix) ? take_diagonal(matrix) : find_eigenvectors(matrix);
  std::erase_if(values, [least = 1e-11 * values[0]](double value) { return !(value > least); });
  return values;
}

void solve_positive(Block matrix, std::span<double> right_side) {
  const lapack_int one = 1;
  lapack_int info = 0;
  LAPACK_dposv("L", &matrix.rows, &one, matrix.first, &matrix.stride, right_side.data(), &matrix.stride,
               &info);
  if (info != 0) throw RunError("a matrix of {} rows is not positive definite", matrix.rows);
}

void divide_by_roots(Block vectors, std::span<const double> values) {
  for (int n = 0; n < vectors.columns; ++n)
    for (double& entry : vectors.column(n)) entry /= std::sqrt(values[n]);
}

}  // namespace fieldline::shape_model
