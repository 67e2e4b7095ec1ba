#pragma once

#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Triangles connected across edges that exactly two of them share.
struct Shell {
  std::vector<int> triangles;
  bool is_closed = false;  ///< and two-sided
  double volume = 0;       ///< enclosed, where closed
  int depth = 0;           ///< the number of closed shells around it
  int parent = -1;         ///< the innermost of those
};

/// Turns triangles so that each shell is consistent. Closed shells face out of the solid that they bound:
/// outward, but inward for a cavity (odd depth). An open shell keeps the orientation of most of its area.
std::vector<Shell> orient_shells(SurfaceMesh& mesh);

/// The triangles around each region that the surface shuts off from its surroundings, without what floats in
/// it. Edges may have any number of triangles, as with inner walls. Surfaces that cross count separately.
[[nodiscard]] std::vector<std::vector<int>> find_enclosures(const SurfaceMesh& mesh);

/// Orients the shells of a closed surface, and returns the volume within it.
double orient_and_measure(SurfaceMesh& mesh);

}  // namespace fieldline
