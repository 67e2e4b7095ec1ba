#pragma once

#include "fieldline/device/device.hpp"
#include "fieldline/lbm/domain.hpp"
#include "fieldline/lbm/scheme.hpp"

namespace fieldline::lbm {

/// The length of a dense row with its padding.
[[nodiscard]] int dense_pitch(const DeviceInfo& device, int width, Storage storage);

/// Where the cells of a domain stand on a device, and which of their links are blocked; layout.h and
/// addressing.h describe the arrays.
class CellTable {
 public:
  CellTable(const Device& device, const Domain& domain, Addressing addressing, Storage storage);

  [[nodiscard]] bool is_indirect() const { return row_masks.size() == 0; }
  [[nodiscard]] std::int64_t fluid_cells() const { return fluid_before_.back(); }
  /// The place of a fluid cell, from its index in the grid.
  [[nodiscard]] int place_of(std::int64_t cell) const;
  /// Where a row of the grid begins; one past the last is allowed.
  [[nodiscard]] int start_of(int grid_row) const {
    return is_indirect() ? fluid_before_[grid_row] : grid_row * pitch;
  }

  /// Calls `visit(x, place)` for the fluid cells of a row of the grid.
  template <class Visit>
  void for_each_cell(int grid_row, Visit&& visit) const {
    const std::uint8_t* const open = fluid_.row(grid_row);
    const bool has_gaps = !is_indirect();
    for (int x = 0, place = start_of(grid_row); x < fluid_.grid.size[0]; place += has_gaps ? 1 : open[x], ++x)
      if (open[x] != 0) visit(x, place);
  }

  Index3 size{};
  int pitch = 0, rows = 0;
  Buffer<int> row_masks, links;

 private:
  void share_masks(const Device& device, const Domain& domain);
  void list_sources(const Device& device, const Domain& domain);

  const Voxels& fluid_;
  std::vector<int> fluid_before_;  ///< each row of the grid
};

}  // namespace fieldline::lbm
