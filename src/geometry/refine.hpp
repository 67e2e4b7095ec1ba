#pragma once

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Splits edges until none is longer than `size`, and turns new edges within flat parts of a group where that
/// gives better triangles. The shape, the groups and the orientation stay, and no vertex hangs.
[[nodiscard]] SurfaceMesh refine(SurfaceMesh mesh, double size);

/// A lower bound on the triangles of `refine(mesh, size)`, without the work.
[[nodiscard]] double least_refined_count(const SurfaceMesh& mesh, double size);

}  // namespace fieldline
