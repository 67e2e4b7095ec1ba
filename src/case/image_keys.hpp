#pragma once

#include "fieldline/case/case.hpp"
#include "geometry/threshold.hpp"

namespace fieldline {

/// `[image]`, which has the same keys in every problem.
extern const TableKey image_key;

struct Scan {
  Voxels pores;  ///< are open, and the crop begins at the origin
  std::optional<GreyScan> grey = {};
};

/// An image of one slice makes the case planar.
[[nodiscard]] Scan read_scan(const Section& root, Warnings& warnings);

/// Of a table that picks some voxels of `[image]`, or of another file like it.
[[nodiscard]] KeyList voxel_choice_keys();
/// Those are open. `grid` is that of the pores.
[[nodiscard]] Voxels read_chosen_voxels(const Section& root, const Section& choice, const VoxelGrid& grid);

}  // namespace fieldline
