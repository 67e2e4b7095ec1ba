#pragma once

#include <algorithm>

#include "fieldline/device/program.hpp"

namespace fieldline {

/// A list cut into consecutive segments of whole tiles, one for each group of group_scan.h.
struct Segments {
  static constexpr std::size_t group_items = 256;

  Segments(std::size_t count, std::size_t tile, std::size_t most_groups)
      : length(tile * std::max<std::size_t>(1, pieces(pieces(count, tile), most_groups))),
        groups(pieces(count, length)) {}

  [[nodiscard]] Grid grid() const { return {{groups, 1, 1}, {group_items, 1, 1}}; }

  std::size_t length, groups;
};

}  // namespace fieldline
