#pragma once

#include "bem/skeletons.hpp"

namespace fieldline::bem {

/// The far blocks of a matrix whose entries are `factor` times exp(i k r) / r between two sums of poles.
class FarBlocks {
 public:
  /// Without `trial`, the test side serves as both. `tolerance` is that of Skeletons::Demand.
  FarBlocks(Arithmetic arithmetic, const Frame& frame, const Lists& far, const FarSide& test,
            const FarSide* trial, Complex factor, const std::function<double(double)>& tolerance,
            const Progress& progress);

  /// y += A x for 1 or BATCH vectors, in the order of the trees.
  void add_product(int vectors, const Reals& x, const Reals& y) const;

  [[nodiscard]] std::size_t bytes() const;
  /// Of the Green's function, in one product.
  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }

 private:
  Arithmetic arithmetic_;
  std::shared_ptr<const Skeletons> test_, trial_;
  Buffer<int> tasks_, far_starts_, far_clusters_;
  Reals settings_;
  std::int64_t evaluations_ = 0;
};

}  // namespace fieldline::bem
