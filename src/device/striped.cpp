#include "device/striped.hpp"

#include <algorithm>
#include <cstring>

namespace fieldline {

void Striped::serialize(Records& records, std::span<const int> items) const {
  constexpr std::size_t piece_bytes = 4 << 20;
  const std::size_t record_bytes = cell_bytes * lines, group_bytes = record_bytes * lanes;
  std::vector<std::byte> groups, moved;
  while (!items.empty() && record_bytes > 0) {
    const std::size_t first = items[0] / lanes, end = first + 1 + piece_bytes / group_bytes;
    const std::span<const int> piece(
        items.begin(), std::ranges::partition_point(items, [&](int item) { return item / lanes < end; }));
    groups.resize((piece.back() / lanes + 1 - first) * group_bytes);
    moved.resize(piece.size() * record_bytes);
    memory.read(first_byte + first * group_bytes, groups);
    if (records.is_reading()) records.move_next(record_bytes, moved);
    std::byte* next = moved.data();
    for (const int item : piece) {
      std::byte* cell = &groups[(item / lanes - first) * group_bytes + item % lanes * cell_bytes];
      for (std::size_t line = 0; line < lines; ++line, cell += lanes * cell_bytes, next += cell_bytes)
        std::memcpy(records.is_reading() ? cell : next, records.is_reading() ? next : cell, cell_bytes);
    }
    if (records.is_reading())
      memory.write(first_byte + first * group_bytes, groups);
    else
      records.move_next(record_bytes, moved);
    items = items.subspan(piece.size());
  }
}

}  // namespace fieldline
