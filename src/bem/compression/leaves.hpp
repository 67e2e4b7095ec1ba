#pragma once

// The stored part of a compressed operator.

#include "bem/compression/block_product.hpp"
#include "bem/compression/clusters.hpp"

namespace fieldline::bem {

/// The functions of a space in a tree.
struct ClusteredSpace {
  explicit ClusteredSpace(Space functions);

  Space space;
  ClusterTree tree;
  Lists members;  ///< of each leaf, as kernels/leaf_blocks.h reads them
};

/// A dense block for each pair of near leaves; see kernels/leaf_entries.h.
struct LeafBlocks {
  /// Zeros. Throws InputError where they do not fit.
  LeafBlocks(const Arithmetic& arithmetic, const Lists& near);

  BlockProduct product;
  Host::StoredBlocks stored;

  [[nodiscard]] int count() const { return count_of(stored.leaves.items); }
};

}  // namespace fieldline::bem
