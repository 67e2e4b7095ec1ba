#pragma once

#include <span>

#include "fieldline/geometry/surface_mesh.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// Where `values`, which has one for each cell, pass through zero between open ones. It is for pictures: a
/// surface net (Gibson 1998), which ends up to half a cell before walls and faces.
[[nodiscard]] SurfaceMesh find_isosurface(const Voxels& voxels, std::span<const float> values);

}  // namespace fieldline
