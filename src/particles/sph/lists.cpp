#include "particles/sph/lists.hpp"

namespace fieldline::sph {
namespace {

constexpr int quad_bytes = 4 * sizeof(std::uint32_t);

}  // namespace

int list_bytes(const DeviceInfo& device, const Basin& basin, const CellGrid& grid, double fluid,
               double walls) {
  const double ball =
      basin.dimensions == 2 ? pi * std::pow(basin.support, 2) : 4 * pi / 3 * std::pow(basin.support, 3);
  // A cut cell has two particles, and each part of a list fills up its last quad.
  const int quads = static_cast<int>(1.5 * ball / basin.volume() / 4) + 3;
  const auto room = static_cast<double>(std::min(device.memory_bytes / 3, device.largest_buffer_bytes));
  const bool fits = grid.reach <= most_listed_reach && quads <= most_listed_quads &&
                    std::max(fluid, walls) <= 1 << (32 - entry_row_bits) &&
                    (fluid + 2 * list_width) * quads * quad_bytes <= room;
  return device.backend != "cpu" && fits ? quads * quad_bytes : 0;
}

Host::Lists allocate_lists(const Context& context, int fluid) {
  DeviceInfo share = context.device.info();
  share.memory_bytes /= context.device.users();
  const int bytes =
      list_bytes(share, *context.model.basin, context.grid, fluid, count_of(*context.model.walls));
  if (bytes == 0) return {};
  // A loop loads a quad beyond its last.
  const std::size_t lists = std::size_t{list_width} * (pieces(fluid, int{list_width}) + 1);
  return {bytes / quad_bytes, context.device.allocate<std::uint32_t>(lists * bytes / sizeof(std::uint32_t)),
          context.device.allocate<std::uint32_t>(fluid)};
}

}  // namespace fieldline::sph
