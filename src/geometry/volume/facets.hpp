#pragma once

#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

struct Facets {
  int count = 0;
  Vec3 place;
};

/// Finds the walls and interfaces of a straight mesh whose flat faces stand for a smooth surface, and bends
/// the elements there into cubics with its tangents. Throws InputError where many would turn inside out.
Facets curve_facets(VolumeMesh& mesh);

}  // namespace fieldline
