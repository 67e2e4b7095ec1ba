#include "fieldline/geometry/box_tree.hpp"

#include <algorithm>
#include <utility>

#include "fieldline/base/lists.hpp"

namespace fieldline {

BoxTree::BoxTree(std::span<const Bounds> items, int leaf_size, int granule) : order_(items.size()) {
  if (items.empty()) return;
  // Sorting copies keeps each node's items together in memory.
  struct Entry {
    Bounds box;
    int item;
  };
  std::vector<Entry> entries(items.size());
  for (int item = 0; item < count_of(items); ++item) entries[item] = {items[item], item};

  // The ranges follow from the count alone, so one level's nodes can sort their items at the same time.
  nodes_.push_back({{}, 0, count_of(items)});
  for (int level_begin = 0, level_end = 1; level_begin < level_end;) {
    for (int index = level_begin; index < level_end; ++index) {
      const int begin = nodes_[index].begin, end = nodes_[index].end;
      if (end - begin <= leaf_size) continue;
      const int step = end - begin > granule ? granule : 1;
      const int middle = begin + pieces(end - begin, step) / 2 * step;
      nodes_[index].children = count_of(nodes_);
      nodes_.insert(nodes_.end(), {{{}, begin, middle}, {{}, middle, end}});
    }
#pragma omp parallel for if (items.size() > 4096)
    for (int index = level_begin; index < level_end; ++index) {
      Node& node = nodes_[index];
      for (int i = node.begin; i < node.end; ++i) node.box.add(entries[i].box);
      if (node.children == 0) continue;
      const Vec3 extent = node.box.upper - node.box.lower;
      const int axis = extent.x >= std::max(extent.y, extent.z) ? 0 : extent.y >= extent.z ? 1 : 2;
      const auto along = std::array{&Vec3::x, &Vec3::y, &Vec3::z}[axis];
      std::nth_element(entries.begin() + node.begin, entries.begin() + nodes_[node.children].end,
                       entries.begin() + node.end, [&](const Entry& a, const Entry& b) {
                         return a.box.lower.*along + a.box.upper.*along <
                                b.box.lower.*along + b.box.upper.*along;
                       });
    }
    level_begin = std::exchange(level_end, count_of(nodes_));
  }
  std::ranges::transform(entries, order_.begin(), &Entry::item);
}

BoxTree point_tree(std::span<const Vec3> points, int leaf_size, int granule) {
  const auto box_of = [](Vec3 point) { return Bounds{point, point}; };
  return BoxTree(transformed(points, box_of), leaf_size, granule);
}

}  // namespace fieldline
