#include "fieldline/bem/matrix.hpp"

#include <tuple>

#include "base/lapack.hpp"
#include "bem/assembly/matrix_checks.hpp"
#include "bem/assembly/programs.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::bem {
namespace {

KernelSet kernels_for(const DenseMatrix& matrix) {
  return {matrix.device(), dense_program(),
          Specialization{matrix.shape().precision}.define("PARTS", matrix.shape().parts())};
}

Reals entries_of(const DenseMatrix& matrix) { return {matrix.shape().precision, matrix.memory()}; }

/// In the numbers of the matrix.
Reals upload_for(const DenseMatrix& matrix, std::span<const Complex> values) {
  return {matrix.device(), matrix.shape().precision, to_parts(values, matrix.shape().is_complex)};
}

/// For a real matrix, the product with the real part of `x`.
Vector multiply(const DenseMatrix& matrix, std::span<const Complex> x) {
  const DenseMatrix::Shape& shape = matrix.shape();
  const double scale = power_of_two_near(x);
  Vector operands;
  for (const Complex& value : x) operands.push_back(std::conj(value) / scale);
  for (const Complex& value : x.first(shape.is_complex ? x.size() : 0))
    operands.emplace_back(value.imag() / scale, value.real() / scale);

  const Reals y =
      allocate_reals(matrix.device(), shape.precision, static_cast<std::size_t>(shape.rows) * shape.parts());
  kernels_for(matrix).launch("multiply", teams(shape.rows, GROUP_ITEMS), entries_of(matrix), shape.columns,
                             upload_for(matrix, operands), y);
  Vector product = from_parts(y.download(), shape.is_complex);
  for (Complex& value : product) value *= scale;
  return product;
}

}  // namespace

SparseMatrix::SparseMatrix(int rows, int columns, std::vector<Entry> entries)
    : rows_(rows), columns_(columns) {
  const auto place = [](const Entry& entry) { return std::tie(entry.row, entry.column); };
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const Entry& a, const Entry& b) { return place(a) < place(b); });
  for (const Entry& entry : entries) {
    if (entry.row < 0 || entry.row >= rows || entry.column < 0 || entry.column >= columns)
      throw InputError("the entry ({}, {}) is outside a matrix of {} x {}", entry.row, entry.column, rows,
                       columns);
    if (!entries_.empty() && place(entries_.back()) == place(entry))
      entries_.back().value += entry.value;
    else
      entries_.push_back(entry);
  }
}

Vector SparseMatrix::apply(std::span<const Complex> x) const {
  check_length(x, columns_);
  Vector y(rows_);
  for (const Entry& entry : entries_) y[entry.row] += entry.value * x[entry.column];
  return y;
}

DenseMatrix::DenseMatrix(Device device, const Shape& shape, bool zeroed)
    : device_(std::move(device)), shape_(shape) {
  check_shape(shape);
  memory_ = (zeroed ? device_.zeros<std::byte>(shape.bytes()) : device_.allocate<std::byte>(shape.bytes()))
                .memory();
}

Vector DenseMatrix::apply(std::span<const Complex> x) const {
  check_length(x, columns());
  Vector y = multiply(*this, x);
  if (shape_.is_complex || !has_imaginary_part(x)) return y;
  const Vector imaginary = transformed(x, [](Complex value) { return Complex(value.imag()); });
  std::ranges::transform(y, multiply(*this, imaginary), y.begin(),
                         [](Complex re, Complex im) { return Complex(re.real(), im.real()); });
  return y;
}

bool DenseMatrix::shares_products() const {
  return device_.info().backend == "cpu" && !shape_.is_complex && shape_.precision == Precision::float64;
}

std::vector<Vector> DenseMatrix::apply_to_each(std::span<const Vector> vectors) const {
  const int count = count_of(vectors), m = rows(), n = columns();
  if (count < 2 || !shares_products() ||
      std::ranges::any_of(vectors, [](const Vector& x) { return has_imaginary_part(x); }))
    return transformed(vectors, [&](const Vector& x) { return apply(x); });
  std::vector<double> operands, products(static_cast<std::size_t>(m) * count);
  for (const Vector& x : vectors) {
    check_length(x, n);
    for (const Complex& value : x) operands.push_back(value.real());
  }
  // BLAS sees the transpose of a matrix stored by rows.
  const double one = 1, zero = 0;
  const std::shared_ptr<void> entries = memory_.on_host();
  dgemm_("T", "N", &m, &count, &n, &one, static_cast<const double*>(entries.get()), &n, operands.data(), &n,
         &zero, products.data(), &m, 1, 1);
  return transformed(indices(count), [&](std::ptrdiff_t k) {
    return Vector(products.begin() + k * m, products.begin() + (k + 1) * m);
  });
}

void DenseMatrix::add(const SparseMatrix& sparse, int first_row) {
  check_block(sparse, first_row, shape_);
  std::vector<std::int64_t> places;
  Vector values;
  for (const auto& [row, column, value] : sparse.entries()) {
    places.push_back(std::int64_t{first_row + row} * columns() + column);
    values.push_back(value);
  }
  kernels_for(*this).launch("add_entries", Grid::covering(places.size()), count_of(places),
                            device_.upload(places), upload_for(*this, values), shape_.parts(),
                            entries_of(*this));
}

void DenseMatrix::add_outer_product(std::span<const double> u, std::span<const Complex> v) {
  check_outer_product(u, v, shape_);
  const Grid grid = teams(u.size(), device_.info().is_gpu ? GROUP_ITEMS : 1);
  kernels_for(*this).launch("add_outer_product", grid, Reals(device_, shape_.precision, u),
                            upload_for(*this, v), columns() * shape_.parts(), entries_of(*this));
}

void DenseMatrix::add_transpose(bool is_upper) {
  if (rows() != columns())
    throw InputError("a matrix of {} x {} cannot be added to its transpose", rows(), columns());
  const auto tiles = pieces<std::size_t>(rows(), TILE);
  kernels_for(*this).launch("add_transpose", Grid{{tiles, tiles, 1}, {GROUP_ITEMS, 1, 1}}, entries_of(*this),
                            rows(), is_upper);
}

Vector DenseMatrix::download() const { return from_parts(entries_of(*this).download(), shape_.is_complex); }

Vector DenseMatrix::download_blocks(std::span<const int> indices, int size) const {
  const auto is_outside = [&](int index) { return index < 0 || index >= std::min(rows(), columns()); };
  if (size <= 0 || count_of(indices) % size != 0 || std::ranges::any_of(indices, is_outside))
    throw InputError("the indices do not form blocks of {} inside a matrix of {} x {}", size, rows(),
                     columns());
  const Reals blocks = allocate_reals(device_, shape_.precision, indices.size() * size * shape_.parts());
  kernels_for(*this).launch("gather_blocks", Grid::covering(indices.size()), count_of(indices),
                            device_.upload(indices), size, entries_of(*this), columns(), shape_.parts(),
                            blocks);
  return from_parts(blocks.download(), shape_.is_complex);
}

}  // namespace fieldline::bem
