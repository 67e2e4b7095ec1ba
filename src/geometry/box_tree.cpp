#include "fieldline/geometry/box_tree.hpp"

#include <algorithm>
#include <utility>

#include "fieldline/base/lists.hpp"

namespace fieldline {

BoxTree::BoxTree(std::span<const Bounds> items, int leaf_size, int granule)
    : order_(indices(count_of(items))) {
  if (items.empty()) return;
  std::vector<Vec3> centers(items.size());
  std::transform(items.begin(), items.end(), centers.begin(), [](const Bounds& box) { return box.center(); });

  // The ranges follow from the count alone, so one level's nodes can sort their items at the same time.
  nodes_.push_back({{}, 0, count_of(items)});
  for (int level_begin = 0, level_end = 1; level_begin < level_end;) {
    for (int index = level_begin; index < level_end; ++index) {
      const int begin = nodes_[index].begin, end = nodes_[index].end;
      if (end - begin <= leaf_size) continue;
      const int step = end - begin > granule ? granule : 1;
      const int middle = begin + pieces(end - begin, step) / 2 * step;
      nodes_[index].children = count_of(nodes_);
      nodes_.push_back({{}, begin, middle});
      nodes_.push_back({{}, middle, end});
    }
#pragma omp parallel for if (items.size() > 4096)
    for (int index = level_begin; index < level_end; ++index) {
      Node& node = nodes_[index];
      for (int i = node.begin; i < node.end; ++i) node.box.add(items[order_[i]]);
      if (node.children == 0) continue;
      const Vec3 extent = node.box.upper - node.box.lower;
      const int axis = extent.x >= std::max(extent.y, extent.z) ? 0 : extent.y >= extent.z ? 1 : 2;
      std::nth_element(order_.begin() + node.begin, order_.begin() + nodes_[node.children].end,
                       order_.begin() + node.end,
                       [&](int a, int b) { return centers[a][axis] < centers[b][axis]; });
    }
    level_begin = std::exchange(level_end, count_of(nodes_));
  }
}

BoxTree point_tree(std::span<const Vec3> points, int leaf_size, int granule) {
  std::vector<Bounds> boxes(points.size());
  std::transform(points.begin(), points.end(), boxes.begin(), [](Vec3 point) {
    return Bounds{point, point};
  });
  return BoxTree(boxes, leaf_size, granule);
}

}  // namespace fieldline
