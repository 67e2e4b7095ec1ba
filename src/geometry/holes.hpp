#pragma once

#include <optional>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Closes holes with triangles that belong to no group, and says so. `largest` is the greatest diameter, in
/// metres. By default a hole is closed where it is small beside its part of the surface: the boundary of a
/// sheet and the mouth of a tube or a cup stay open.
Warnings close_holes(SurfaceMesh& mesh, std::optional<double> largest = std::nullopt);

}  // namespace fieldline
