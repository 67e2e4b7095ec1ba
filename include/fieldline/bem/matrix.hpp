#pragma once

#include <span>
#include <vector>

#include "fieldline/bem/equation.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline::bem {

/// A list of entries, on the host.
class SparseMatrix {
 public:
  struct Entry {
    int row, column;
    Complex value;
  };

  /// Entries at the same place add up.
  SparseMatrix(int rows, int columns, std::vector<Entry> entries);

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  /// By row, then by column.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] Vector apply(std::span<const Complex> x) const;

 private:
  int rows_, columns_;
  std::vector<Entry> entries_;
};

/// A matrix that stays on its device, row after row, with complex entries as (re, im). Copies share the
/// entries.
class DenseMatrix {
 public:
  struct Shape {
    int rows = 0, columns = 0;
    bool is_complex = false;
    Precision precision = Precision::float64;

    [[nodiscard]] int parts() const { return is_complex ? 2 : 1; }
    [[nodiscard]] std::size_t bytes() const { return size_of(precision) * parts() * rows * columns; }
  };

  /// Without `zeroed`, the entries are unspecified.
  DenseMatrix(Device device, const Shape& shape, bool zeroed = true);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int rows() const { return shape_.rows; }
  [[nodiscard]] int columns() const { return shape_.columns; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  [[nodiscard]] Vector apply(std::span<const Complex> x) const;
  /// Whether `apply_to_each` reads the matrix once for all real vectors.
  [[nodiscard]] bool shares_products() const;
  [[nodiscard]] std::vector<Vector> apply_to_each(std::span<const Vector> vectors) const;
  /// Adds `sparse` to the rows from `first_row` on.
  void add(const SparseMatrix& sparse, int first_row = 0);
  /// Adds u v^T.
  void add_outer_product(std::span<const double> u, std::span<const Complex> v);
  /// Replaces a square A by A + A^T. With `is_upper`, what stands below the diagonal counts as zero.
  void add_transpose(bool is_upper);

  [[nodiscard]] Vector download() const;
  /// For each run of `size` indices, the submatrix of those rows and columns.
  [[nodiscard]] Vector download_blocks(std::span<const int> indices, int size) const;

 private:
  Device device_;
  Shape shape_;
  Memory memory_;
};

}  // namespace fieldline::bem
