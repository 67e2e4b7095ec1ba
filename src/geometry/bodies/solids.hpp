#pragma once

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Gives solids that meet along edges vertices of their own, so that each is a closed shell again. Inner
/// walls that two regions share, and copies of a surface, stay welded.
void separate_solids(SurfaceMesh& mesh);

}  // namespace fieldline
