#pragma once

#include "dg/programs.hpp"

namespace fieldline::dg {

/// What a kernel works on, by ascending level. Those that begin a step together are the first of them.
class WorkList {
 public:
  WorkList() = default;
  WorkList(const Device& device, std::vector<int> its_items, const std::function<int(int item)>& level_of)
      : items(std::move(its_items)) {
    std::ranges::stable_sort(items, {}, level_of);
    levels_ = transformed(items, level_of);
    work.items = device.upload(items);
  }

  /// Up to this level.
  [[nodiscard]] int count(int level) const { return position_in(levels_, level + 1); }

  std::vector<int> items;
  Host::Work work{};

 private:
  std::vector<int> levels_;
};

}  // namespace fieldline::dg
