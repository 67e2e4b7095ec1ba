#pragma once

// Small tools for arrays of indices.

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// 0, 1, ..., count - 1
[[nodiscard]] inline std::vector<int> indices(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Those of `indices(count)` for which `holds(index)` is true.
template <class Predicate>
[[nodiscard]] std::vector<int> indices_where(int count, Predicate holds) {
  std::vector<int> found;
  for (int index = 0; index < count; ++index)
    if (holds(index)) found.push_back(index);
  return found;
}

/// `function` of each item, in their order.
template <class Items, class Function>
[[nodiscard]] auto transformed(Items&& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// The index of the first entry of `ascending` that is not below `value`.
[[nodiscard]] inline int position_in(std::span<const int> ascending, int value) {
  return static_cast<int>(std::lower_bound(ascending.begin(), ascending.end(), value) - ascending.begin());
}

/// Many lists in one array: list i is items[starts[i]] up to items[starts[i + 1]].
struct Lists {
  std::vector<int> starts{0};
  std::vector<int> items;

  [[nodiscard]] int count() const { return count_of(starts) - 1; }
  [[nodiscard]] std::span<const int> operator[](int list) const {
    return {items.data() + starts[list], items.data() + starts[list + 1]};
  }
  /// Makes a list of the items added since the last one.
  void close_list() { starts.push_back(count_of(items)); }
};

/// For each key below `key_count`, the ascending positions at which it stands in `keys`. Negative keys are
/// left out.
[[nodiscard]] inline Lists invert(std::span<const int> keys, int key_count) {
  Lists lists{std::vector<int>(key_count + 1), {}};
  for (const int key : keys)
    if (key >= 0) ++lists.starts[key + 1];
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.items.resize(lists.starts.back());
  std::vector<int> next(lists.starts);
  for (int i = 0; i < count_of(keys); ++i)
    if (keys[i] >= 0) lists.items[next[keys[i]]++] = i;
  return lists;
}

/// Sets of indices that can be merged. A set is known by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(int count) : parents_(indices(count)) {}

  int find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void merge(int a, int b) {
    const int first = find(a), second = find(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> parents_;
};

[[nodiscard]] inline double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace fieldline
