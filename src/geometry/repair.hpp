#pragma once

#include <optional>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Makes a mesh as saved fit to compute on, and says what it had to drop or split.
///
/// Equal vertices are welded, and so are vertices on open edges within `tolerance` (metres; by default a
/// millionth of the bounding box's diagonal), which leaves narrow gaps between closed bodies alone. Solids
/// that touch stay separate shells. Degenerate and repeated triangles are dropped, open edges are split at
/// vertices that lie on them, and shells are oriented. Throws InputError where a coordinate is not finite or
/// no triangle is left.
Warnings repair(SurfaceMesh& mesh, std::optional<double> tolerance = std::nullopt);

}  // namespace fieldline
