#pragma once

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// `[image]`, which has the same keys in every problem.
extern const TableKey image_key;

/// The pores are open, and the crop begins at the origin. An image of one slice makes the case planar.
[[nodiscard]] Voxels read_pores(const Section& root, Warnings& warnings);

/// Of a table that picks some voxels of `[image]`, or of another file like it.
[[nodiscard]] KeyList voxel_choice_keys();
/// Those are open. `grid` is that of the pores.
[[nodiscard]] Voxels read_chosen_voxels(const Section& root, const Section& choice, const VoxelGrid& grid);

}  // namespace fieldline
