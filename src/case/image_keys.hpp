#pragma once

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// `[image]`, which has the same keys in every problem.
extern const TableKey image_key;

/// The pores are open, and the crop begins at the origin. An image of one slice makes the case planar.
[[nodiscard]] Voxels read_pores(const Section& root, Warnings& warnings);

}  // namespace fieldline
