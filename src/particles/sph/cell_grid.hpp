#pragma once

#include "fieldline/device/device.hpp"
#include "fieldline/particles/model.hpp"

namespace fieldline::sph {

#include "particles/kernels/tables.h"

/// In the kernels' units.
struct CellGrid {
  CellGrid(const Basin& basin, const DeviceInfo& device, double particles);

  [[nodiscard]] int count() const { return cells[0] * cells[1] * cells[2]; }
  /// From a key and an offset in that cell.
  [[nodiscard]] Vec3 place_of(std::uint32_t key, Vec3 offset) const {
    const Index3 cell = VoxelGrid{cells}.cell_at(key);
    return Vec3{cell[0] * edges.x, cell[1] * edges.y, cell[2] * edges.z} + offset;
  }

  Vec3 origin;  ///< in metres
  Index3 cells{1, 1, 1};
  Vec3 edges{1, 1, 1};
  int reach = 1;
};

}  // namespace fieldline::sph
