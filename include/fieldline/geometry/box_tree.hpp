#pragma once

#include <array>
#include <span>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline {

/// A binary tree of bounding boxes, split at the median of the longest axis.
class BoxTree {
 public:
  struct Node {
    Bounds box;
    int begin = 0, end = 0;  ///< its items, as a range of `order()`
    int children = 0;        ///< the first of two adjacent nodes, or 0 in a leaf
  };

  BoxTree() = default;
  /// Ranges longer than `granule` are split at a multiple of it, so that every run of `granule` items in
  /// `order()` is one node.
  explicit BoxTree(std::span<const Bounds> items, int leaf_size = 8, int granule = 1);

  /// The root is first, and children follow their parents.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<int>& order() const { return order_; }

  /// Calls `visit(item)` in the leaves reached through nodes for which `enter(node index)` holds, in
  /// `order()`. With `toward`, the child nearer to that point comes first.
  template <class Enter, class Visit>
  void search(Enter&& enter, Visit&& visit, const Vec3* toward = nullptr) const {
    std::array<int, 64> stack{};
    for (int size = nodes_.empty() ? 0 : 1; size > 0;) {
      const int index = stack[--size];
      if (!enter(index)) continue;
      const Node& node = nodes_[index];
      if (node.children == 0) {
        for (int i = node.begin; i < node.end; ++i) visit(order_[i]);
        continue;
      }
      const bool second_first = toward != nullptr && distance_squared_to(node.children + 1, *toward) <
                                                         distance_squared_to(node.children, *toward);
      stack[size++] = node.children + (second_first ? 0 : 1);
      stack[size++] = node.children + (second_first ? 1 : 0);
    }
  }

  [[nodiscard]] double distance_squared_to(int node, Vec3 point) const {
    return distance_squared(nodes_[node].box, {point, point});
  }

  /// For each node, the `combine` of `values[item]` over its items.
  template <class T, class Combine>
  [[nodiscard]] std::vector<T> fold(std::span<const T> values, Combine combine) const {
    std::vector<T> folded(nodes_.size());
    for (std::size_t index = nodes_.size(); index-- > 0;) {
      const Node& node = nodes_[index];
      if (node.children != 0) {
        folded[index] = combine(folded[node.children], folded[node.children + 1]);
        continue;
      }
      folded[index] = values[order_[node.begin]];
      for (int i = node.begin + 1; i < node.end; ++i)
        folded[index] = combine(folded[index], values[order_[i]]);
    }
    return folded;
  }

 private:
  std::vector<Node> nodes_;
  std::vector<int> order_;
};

/// A tree over points, each as a box without extent.
[[nodiscard]] BoxTree point_tree(std::span<const Vec3> points, int leaf_size = 8, int granule = 1);

}  // namespace fieldline
