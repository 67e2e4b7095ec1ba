#pragma once

#include <functional>

#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

/// The planes of a grid along each axis, ascending.
using GridPlanes = std::array<std::vector<double>, 3>;

/// Planes that part a box into cells with no diagonal longer than `size`. Each of `marks` that lies within
/// the box along an axis gives a plane there. Between those, `size_at(axis, middle)` may ask for a smaller
/// size. Throws InputError past 500 million tetrahedra.
[[nodiscard]] GridPlanes grid_planes(const Bounds& box, double size, std::span<const Vec3> marks = {},
                                     const std::function<double(int, double)>& size_at = {});

/// Six tetrahedra for each cell, connected. They are the volume "box", and the faces are the surfaces xmin to
/// zmax, numbered 1 to 6.
[[nodiscard]] VolumeMesh mesh_box_volume(const GridPlanes& planes);

}  // namespace fieldline
