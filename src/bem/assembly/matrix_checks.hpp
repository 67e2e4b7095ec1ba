#pragma once

// What dense and compressed matrices ask of their arguments.

#include "bem/spaces/coordinates.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/bem/operator.hpp"

namespace fieldline::bem {

void check_length(const auto& x, int expected) {
  if (count_of(x) != expected)
    throw InputError("a vector of {} entries does not fit a matrix that takes {}", x.size(), expected);
}

inline void check_shape(const DenseMatrix::Shape& shape) {
  if (shape.rows < 0 || shape.columns < 0)
    throw InputError("a matrix cannot be {} x {}", shape.rows, shape.columns);
}

inline void check_span(int rows, int columns, int first_row, const DenseMatrix::Shape& shape) {
  if (first_row < 0 || first_row + rows > shape.rows || columns != shape.columns)
    throw InputError("a block of {} x {} from row {} on does not span a matrix of {} x {}", rows, columns,
                     first_row, shape.rows, shape.columns);
}

inline void check_entries(bool is_complex, const DenseMatrix::Shape& shape) {
  if (is_complex && !shape.is_complex) throw InputError("complex entries need a complex matrix");
}

inline void check_block(const SparseMatrix& sparse, int first_row, const DenseMatrix::Shape& shape) {
  check_span(sparse.rows(), sparse.columns(), first_row, shape);
  check_entries(
      std::ranges::any_of(sparse.entries(), [](const auto& entry) { return entry.value.imag() != 0; }),
      shape);
}

inline void check_block(const Operator& op, const Space& test, const Space& trial, int first_row,
                        const DenseMatrix::Shape& shape) {
  check_span(test.size(), trial.size(), first_row, shape);
  if (op.is_complex() && !shape.is_complex) throw InputError("a complex operator needs a complex matrix");
}

inline void check_outer_product(std::span<const double> u, std::span<const Complex> v,
                                const DenseMatrix::Shape& shape) {
  check_length(u, shape.rows);
  check_length(v, shape.columns);
  check_entries(has_imaginary_part(v), shape);
}

}  // namespace fieldline::bem
