#pragma once

// Trees of clusters, and the division of a matrix into near and far blocks between them.

#include <span>
#include <vector>

#include "bem/spaces/coordinates.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/bem/space.hpp"

namespace fieldline::bem {

struct Ball {
  Vec3 center;
  double radius = 0;
};

/// The indices of the balls whose radius is not negative.
[[nodiscard]] std::vector<int> present_balls(std::span<const Ball> balls);

/// Orders `items` so that neighbours stand together. `starts` divides them into runs; the first half of the
/// runs, rounded down, is cut from the others across the direction in which the centres spread most, and so
/// on. Cuts along the axes would leave slivers of the faces that lie in their plane.
void order_by_halving(std::span<int> items, std::span<const int> starts, std::span<const Ball> balls);

/// A ball around the triangles of each function. One without triangles has a negative radius.
[[nodiscard]] std::vector<Ball> supports_of(const Space& space);

/// A binary tree over items. A slot is a place in `order`; leaf l has the LEAF slots from l * LEAF on.
struct ClusterTree {
  struct Cluster {
    Ball ball;
    int begin = 0, end = 0;
    int children = 0;  ///< the first of two adjacent clusters, or 0 in a leaf
  };

  /// Items with a negative radius are left out.
  explicit ClusterTree(std::span<const Ball> items);

  std::vector<Cluster> clusters;  ///< children follow their parents
  std::vector<int> order;         ///< the item in each slot
  bool has_only_points = true;
  std::vector<int> slots;  ///< of each item, or -1

  [[nodiscard]] int leaf_count() const;
};

/// A skeleton grows as the square of k R and its search as the sixth power, so clusters with a larger k R
/// have none. A leaf of points is its own.
inline constexpr double largest_phase = 14;

struct Partition {
  Lists near;  ///< for each test leaf, the ascending trial leaves whose entries are stored
  Lists far;   ///< for each test cluster, the trial clusters that it sees through skeletons
  /// For each cluster, the distance from its centre to the nearest that it or an ancestor sees through
  /// skeletons, or infinity.
  std::vector<double> test_gaps, trial_gaps;
};

/// In nepers: beyond this a wave is below the rounding of a nearer one.
inline constexpr double faintest_wave = 40;

/// Pairs of clusters between which the wave falls by more than `faintest` nepers, against the nearest pair,
/// are in neither list.
[[nodiscard]] Partition make_partition(const ClusterTree& test, const ClusterTree& trial, Complex wavenumber,
                                       double faintest);

}  // namespace fieldline::bem
