#include "bem/near_pairs.hpp"

#include <limits>

#include "fieldline/base/error.hpp"

namespace fieldline::bem {
namespace {

/// Of a triangle, or the largest in a node of the tree.
struct Range {
  double reach, radius;
};

double near_distance(Range a, Range b) {
  return std::max(a.reach + OTHER_RADIUS_SHARE * b.radius, b.reach + OTHER_RADIUS_SHARE * a.radius);
}

struct Side {
  Side(const Layout& of, const Accuracy& accuracy, int far_rule) : layout(of) {
    ranges.reserve(layout.radii.size());
    for (const double radius : layout.radii) ranges.push_back({accuracy.reach(far_rule, radius), radius});
    node_ranges = layout.tree.fold<Range>(ranges, [](Range a, Range b) { return Range{std::max(a.reach, b.reach), std::max(a.radius, b.radius)}; });
  }

  const Layout& layout;
  std::vector<Range> ranges, node_ranges;
};

/// The lists of the trial triangles in one leaf, in the tree's order. They share one search.
Lists search_leaf(const Side& test, const Side& trial, int leaf, bool is_upper) {
  const BoxTree::Node& node = trial.layout.tree.nodes()[leaf];
  const auto members = std::span(trial.layout.tree.order()).subspan(node.begin, node.end - node.begin);
  const int last = is_upper ? *std::max_element(members.begin(), members.end()) : test.layout.count();
  const auto is_within = [&](const Bounds& box, Range range) {
    const double limit = near_distance(range, trial.node_ranges[leaf]);
    return distance_squared(box, node.box) <= limit * limit;
  };
  std::vector<int> candidates;
  test.layout.tree.search([&](int other) { return is_within(test.layout.tree.nodes()[other].box, test.node_ranges[other]); },
                          [&](int i) {
                            if (i <= last && is_within({test.layout.centers[i], test.layout.centers[i]}, test.ranges[i])) candidates.push_back(i);
                          });
  std::sort(candidates.begin(), candidates.end());

  Lists lists;
  lists.items.resize(members.size() * candidates.size());
  int found = 0;
  for (const int j : members) {
    for (const int i : candidates) {
      if (is_upper && i > j) break;
      const Vec3 between = test.layout.centers[i] - trial.layout.centers[j];
      const double limit = near_distance(test.ranges[i], trial.ranges[j]);
      lists.items[found] = i;
      found += dot(between, between) < limit * limit ? 1 : 0;
    }
    lists.starts.push_back(found);
  }
  lists.items.resize(found);
  lists.items.shrink_to_fit();
  return lists;
}

}  // namespace

Lists find_near_pairs(const Layout& test, const Layout& trial, const Accuracy& accuracy, int far_rule, bool is_upper) {
  const Side test_side(test, accuracy, far_rule), trial_side(trial, accuracy, far_rule);
  const std::vector<BoxTree::Node>& nodes = trial.tree.nodes();
  const auto member = [&](int leaf, int k) { return trial.tree.order()[nodes[leaf].begin + k]; };
  std::vector<Lists> by_leaf(nodes.size());
  Lists pairs{std::vector<int>(trial.count() + 1), {}};
  std::int64_t total = 0;
#pragma omp parallel for schedule(dynamic, 8) reduction(+ : total)
  for (int leaf = 0; leaf < count_of(nodes); ++leaf) {
    if (nodes[leaf].children != 0) continue;
    by_leaf[leaf] = search_leaf(test_side, trial_side, leaf, is_upper);
    for (int k = 0; k < by_leaf[leaf].count(); ++k) pairs.starts[member(leaf, k) + 1] = count_of(by_leaf[leaf][k]);
    total += count_of(by_leaf[leaf].items);
  }
  if (total >= std::numeric_limits<int>::max())
    throw InputError("{} pairs of triangles are near, past the limit of 2^31; refine the largest triangles or raise the tolerance", total);
  std::partial_sum(pairs.starts.begin(), pairs.starts.end(), pairs.starts.begin());
  pairs.items.resize(total);
#pragma omp parallel for schedule(dynamic, 64)
  for (int leaf = 0; leaf < count_of(nodes); ++leaf)
    for (int k = 0; k < by_leaf[leaf].count(); ++k)
      std::copy(by_leaf[leaf][k].begin(), by_leaf[leaf][k].end(), pairs.items.begin() + pairs.starts[member(leaf, k)]);
  return pairs;
}

}  // namespace fieldline::bem
