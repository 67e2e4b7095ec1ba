#pragma once

#include "bem/compression/skeletons.hpp"

namespace fieldline::bem {

/// The far blocks of a matrix whose entries are `factor` times exp(i k r) / r between two sums of sources.
class FarBlocks {
 public:
  /// The two sides may be the same.
  FarBlocks(Arithmetic arithmetic, const LocalCoordinates& coordinates, const Lists& far,
            std::shared_ptr<const Skeletons> test, std::shared_ptr<const Skeletons> trial, Complex factor);

  /// y += A x for 1 or BATCH vectors, in the order of the trees.
  void add_product(int vectors, const Reals& x, const Reals& y) const;

  [[nodiscard]] std::size_t bytes() const;

 private:
  Arithmetic arithmetic_;
  std::shared_ptr<const Skeletons> test_, trial_;
  Buffer<int> tasks_;
  Host::IndexLists far_;
  Reals settings_;
};

}  // namespace fieldline::bem
