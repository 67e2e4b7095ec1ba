#pragma once

// Interpolated walls lose or gain mass. Each link gives its leak back to its cell at once, which conserves
// mass but is of first order: much of a leak is flow that runs along the wall between the steps of its
// staircase. So each also keeps a source, its mean leak less that of its neighbourhood. These sources add up
// to nothing.

#include "fieldline/device/either_precision.hpp"
#include "lbm/boundaries/link_table.hpp"

namespace fieldline::lbm {

/// The leaking links of a rank, by their neighbourhoods: wall cells that are connected within a block of the
/// grid.
struct WallLeaks {
  /// The sources are renewed after so many steps.
  static constexpr int period = 32;

  WallLeaks(const Device& device, const Domain& domain, const CellTable& table, Precision precision);

  int groups = 0;            ///< on all ranks
  Buffer<int> members;       ///< pairs of a link and its group
  Buffer<int> share_starts;  ///< among the members; a share is of one group
  Buffer<int> group_starts;  ///< among the shares
  Reals share_sums, group_means, inverse_sizes;
};

}  // namespace fieldline::lbm
