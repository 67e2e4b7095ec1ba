#pragma once

#include <functional>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// A part of space.
struct Region {
  std::function<bool(Vec3)> holds;  ///< also the points on its surface
  SurfaceMesh surface;
  bool is_convex = false;
};

/// Splits the triangles that the region's surface crosses, and adds those within it to the mesh's last group.
/// A region around whole faces leaves out the narrow strips that it takes of their neighbours.
void add_to_last_group(SurfaceMesh& mesh, const Region& region);

}  // namespace fieldline
