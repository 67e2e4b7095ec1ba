#pragma once

// Surfaces on a grid. The grid is shifted by a millionth of a cell in an odd direction, so that no line
// through its centres meets a vertex or an edge.

#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// Where a triangle cuts the line from the centre of `cell` to that of a neighbour.
struct Cut {
  Index3 cell;
  float fraction;
  int triangle;
};

/// All cuts of lines from a cell to `cell + step` of which at least one end is in the grid. The components of
/// `step` are -1, 0 or 1.
[[nodiscard]] std::vector<Cut> find_cuts(const SurfaceMesh& mesh, const VoxelGrid& grid, const Index3& step);

/// Sets the cells inside a closed surface to `value`: those that an odd number of its shells surround.
void fill_inside(const SurfaceMesh& surface, Voxels& voxels, bool value);

/// The area of the shadow that the part of a surface within `clip` throws along an axis, to about 0.1 %.
/// Where `clip` is flat along another axis, it is the length of the shadow in that plane.
[[nodiscard]] double shadow_area(const SurfaceMesh& mesh, const Bounds& clip, int axis);

}  // namespace fieldline
