#pragma once

// Shapes of an inflow that vanishes at its walls. Their scale is arbitrary.

#include "lbm/boundaries/patch.hpp"

namespace fieldline {

/// Of a flat inlet: that of its cells, and of the slivers between them and the walls.
[[nodiscard]] double area_between_walls(const lbm::Patch& patch);
/// Of a flat inlet, from wall to wall. Links that leave through a corner of the grid end half a cell from
/// its centres.
[[nodiscard]] Bounds span_of(const lbm::Patch& patch, const Bounds& box);
/// A parabola across `bounds` along each axis that it extends along and that is not periodic.
[[nodiscard]] lbm::Quantity parabola_over(const Bounds& bounds, const VoxelGrid& grid);
/// A parabola in the distance from the outline of some triangles, whose top is at the farthest of `places`.
/// On a disc this is Poiseuille's profile.
[[nodiscard]] lbm::Quantity parabola_over(const SurfaceMesh& inlet, std::span<const Vec3> places);

}  // namespace fieldline
