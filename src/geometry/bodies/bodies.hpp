#pragma once

// The one rule for bodies that touch or overlap. Each closed shell is a solid, or a cavity of the solid
// around it, and each open one is a sheet.
//
// - Bodies of one role are united, and those of different roles share the triangles where they meet.
// - Where solids overlap, the one whose triangles come later replaces the other, unless that lies wholly
// within it.
// - A body that touches nothing stays as it is, and so do bodies that were meshed together.

#include <functional>

#include "fieldline/base/warnings.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Which of the overlapping `bodies` around a point, in their order, fills it; -1 for none.
[[nodiscard]] int owner_among(std::span<const int> bodies,
                              const std::function<bool(int body, int other)>& lies_within);

/// A conductor, a material, or all of a scatterer, an obstacle or a fluid.
struct Role {
  std::vector<int> triangles;
  /// Its closed surface is a wall, and no solid, where another conductor floats within it.
  bool is_conductor = false;
  /// The space of a flow: a body within it is a cavity even where it touches the wall.
  bool is_domain = false;
};

/// Changes the mesh, and gives each role the triangles that then bound it. Without `cuts_sheets`, sheets stay
/// as they are. Throws InputError for surfaces that cross themselves where they meet.
Warnings join_bodies(SurfaceMesh& mesh, std::span<Role> roles, bool cuts_sheets = true);

/// The same for one role that has all triangles.
inline Warnings unite_bodies(SurfaceMesh& mesh, bool cuts_sheets) {
  Role all{all_triangles(mesh)};
  return join_bodies(mesh, {&all, 1}, cuts_sheets);
}

}  // namespace fieldline
