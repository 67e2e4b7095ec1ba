#pragma once

// Where the ghosts of two levels take their state from.
//
// An inner ghost has the mean of its children. An outer one has its parent's state, plus the slopes there.
// Both keep the mean over a coarse cell. At a wall, only the cells count that lie on the ghost's side of it.

#include "fieldline/lbm/solver.hpp"

namespace fieldline::lbm {

struct Ghosts {
  /// The fluid cells of `own` that have this role, and their sums over the cells of `other`.
  Ghosts(const Domain& own, Role role, const Domain& other);

  std::vector<int> cells;
  Stencils sources;  ///< empty for one in a gap that the other level does not have
};

}  // namespace fieldline::lbm
