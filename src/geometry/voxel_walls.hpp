#pragma once

// The smooth walls that the faces between open and solid voxels stand for.

#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// Towards the solid around a cell, from the voxels within two cells. It is zero in the middle of a gap.
[[nodiscard]] Vec3 estimate_normal(const Voxels& voxels, const Index3& cell);
/// The same half way from an open cell to the solid one that a step leads to.
[[nodiscard]] Vec3 estimate_normal(const Voxels& voxels, const Index3& cell, const Index3& step);

/// In voxels. The faces of the grid do not count.
[[nodiscard]] double estimate_wall_area(const Voxels& voxels);

/// Whether a face of an open cell is a wall. The faces of the grid are, but for those across `open_axis`.
[[nodiscard]] bool is_wall(const Voxels& voxels, const Index3& cell, int face, int open_axis);
/// Whether such a wall ends at a convex edge.
[[nodiscard]] bool ends_at_step(const Voxels& voxels, const Index3& cell, int face, int open_axis);

/// In voxels: how far the true wall may lie from the faces, on average, where this fraction of them end at a
/// step. A wall without steps may well lie where they say, but one with steps is an oblique one rounded.
[[nodiscard]] inline double doubt_of_wall(double stepped_fraction) {
  return std::lerp(0.03, 0.25, std::min(1.0, stepped_fraction / 0.2));
}

}  // namespace fieldline
