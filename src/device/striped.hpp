#pragma once

#include "fieldline/device/buffer.hpp"
#include "ranks/archive.hpp"

namespace fieldline {

/// An array of [group][line][lane] on a device. Item i is lane i % lanes of group i / lanes, and its record
/// is its cells in all lines.
struct Striped {
  Memory memory;
  std::size_t cell_bytes, lines = 1, lanes = 1;
  std::size_t first_byte = 0;

  /// Saves or restores these items, which ascend, a few at a time.
  void serialize(Records& records, std::span<const int> items) const;
};

}  // namespace fieldline
