#pragma once

// Kernels that are launched again and again on the same arrays. Each thread begins with the same groups every
// time, whose data its caches may still hold, and helps the others when it is done.

#include "fieldline/device/native.hpp"

namespace fieldline {

/// Calls `body(first, last)` for ranges that cover the groups, on all threads.
void for_each_settled_range(int groups, const std::function<void(int, int)>& body);

struct SettledLoop {
  template <class Kernels, class Body>
  static void run(const Grid& grid, const Body& body) {
    const auto groups = static_cast<int>(grid.groups[0]);
    for_each_settled_range(groups, [&](int first, int last) {
      Kernels item{WorkItem{{first, 0, 0}, {groups, 1, 1}}};
      for (; item.group[0] < last; ++item.group[0]) body(item);
    });
  }
};

/// As `per_group`, for a grid of one axis.
template <auto function>
constexpr detail::Looped<function, SettledLoop> per_settled_group{};

}  // namespace fieldline
