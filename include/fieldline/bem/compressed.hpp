#pragma once

#include <memory>

#include "fieldline/base/lists.hpp"
#include "fieldline/bem/operator.hpp"

namespace fieldline::bem {

/// A matrix of boundary operators whose memory and products grow about as its size. It stays on its device,
/// and has what a DenseMatrix has, but for its entries. Copies share what has been added so far.
class CompressedMatrix {
 public:
  /// Zeros.
  CompressedMatrix(Device device, const DenseMatrix::Shape& shape);

  [[nodiscard]] const DenseMatrix::Shape& shape() const { return shape_; }
  [[nodiscard]] int rows() const { return shape_.rows; }
  [[nodiscard]] int columns() const { return shape_.columns; }
  [[nodiscard]] const Device& device() const { return device_; }
  /// On the device.
  [[nodiscard]] std::size_t bytes() const;

  [[nodiscard]] Vector apply(std::span<const Complex> x) const;
  /// Several vectors share each pass over the matrix.
  [[nodiscard]] std::vector<Vector> apply_to_each(std::span<const Vector> vectors) const;

  /// Adds `sparse` to the rows from `first_row` on.
  void add(const SparseMatrix& sparse, int first_row = 0);
  /// Adds u v^T.
  void add_outer_product(std::span<const double> u, std::span<const Complex> v);

  /// The entries in each row's list of columns. Only those of functions near each other are stored; the
  /// others come as 0, and outer products are left out.
  [[nodiscard]] Vector stored_entries(std::span<const int> rows, const Lists& columns) const;

 private:
  friend void assemble_rows(CompressedMatrix& matrix, int first_row, const Operator& op, const Space& test,
                            const Space& trial, const Options& options, AssemblyReport* report);
  class Term;
  struct OuterProduct {
    std::vector<double> u;
    Vector v;
  };

  Device device_;
  DenseMatrix::Shape shape_;
  std::vector<std::shared_ptr<const Term>> terms_;
  std::vector<std::pair<int, SparseMatrix>> sparse_;
  std::vector<OuterProduct> outer_products_;
};

/// The Galerkin matrix of `assemble`, to the same tolerance.
[[nodiscard]] CompressedMatrix assemble_compressed(const Device& device, const Operator& op,
                                                   const Space& test, const Space& trial,
                                                   const Options& options = {},
                                                   AssemblyReport* report = nullptr);

/// Adds it to the rows of `matrix` from `first_row` on. The precision is the matrix's.
void assemble_rows(CompressedMatrix& matrix, int first_row, const Operator& op, const Space& test,
                   const Space& trial, const Options& options = {}, AssemblyReport* report = nullptr);

/// What `options.compression` says, or else whether a matrix of this size is set up sooner when compressed.
[[nodiscard]] bool prefers_compression(const Device& device, double rows, double columns,
                                       const Options& options);

/// `apply_in_pieces`, or the same through a compressed matrix where that is preferred.
[[nodiscard]] std::vector<Vector> apply_once(const Device& device, const Operator& op, const Space& test,
                                             const Space& trial, std::span<const Vector> vectors,
                                             const Options& options);

}  // namespace fieldline::bem
