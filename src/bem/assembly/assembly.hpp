#pragma once

#include <functional>

#include "bem/assembly/accuracy.hpp"
#include "bem/compression/leaves.hpp"
#include "fieldline/bem/operator.hpp"

namespace fieldline::bem {

[[nodiscard]] Bounds joint_bounds(const Space& a, const Space& b);

/// One operator on two spaces, set up on a device: its rules, its near pairs and its triangles' records.
class Assembly {
 public:
  /// With `is_upper` the spaces are the same, and the pairs give a matrix U with U + U^T the Galerkin matrix.
  /// `fraction` is that of the entries which are wanted.
  Assembly(const Device& device, const Operator& op, const Space& test, const Space& trial,
           const Options& options, bool is_complex, bool is_upper, double fraction = 1);

  /// For two constant spaces this sets the entries; otherwise it adds to them.
  void add_far(DenseMatrix& matrix, int first_row, const Progress& progress) const;
  void add_near(DenseMatrix& matrix, int first_row, const Progress& progress);
  [[nodiscard]] NearField near_field(const Progress& progress);
  /// The same for the stored part of a compressed matrix.
  void add_far(const LeafBlocks& blocks, const ClusteredSpace& test, const ClusteredSpace& trial,
               const Progress& progress) const;
  void add_near(const LeafBlocks& blocks, const ClusteredSpace& test, const ClusteredSpace& trial,
                const Progress& progress);

  void add_to(AssemblyReport& report) const;
  /// Of the estimated time.
  [[nodiscard]] double far_fraction() const;

 private:
  /// Integrates the near pairs a batch at a time.
  void integrate_near(const Progress& progress, const std::function<void(const Host::NearBatch&)>& use);
  [[nodiscard]] Reals make_records(const Space& space, const Operator* with_factors) const;
  [[nodiscard]] int near_count() const { return count_of(pairs_.near.items); }
  [[nodiscard]] int block_size() const { return corners_ * corners_ * (is_complex_ ? 2 : 1); }

  Device device_;
  Space test_, trial_;
  bool is_complex_, has_curls_;
  int corners_;
  double fraction_;
  LocalCoordinates coordinates_;
  Specialization specialization_;
  int far_rule_ = 0;
  std::vector<double> far_weights_;
  Host::TrianglePairs pairs_{};
  Buffer<int> test_functions_;
  std::int64_t unresolved_pairs_ = 0;
  Vec3 unresolved_place_;
};

}  // namespace fieldline::bem
