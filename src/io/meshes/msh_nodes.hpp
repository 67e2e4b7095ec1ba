#pragma once

// The nodes of Gmsh's curved tetrahedra.

#include "fieldline/geometry/volume_mesh.hpp"
#include "io/meshes/msh.hpp"

namespace fieldline {

/// Where they lie, as multiples of 1 / order of the corners.
[[nodiscard]] std::vector<Exponents> node_places(int order);

/// The control points, unless the element is straight. `corners` are its vertices, ascending.
[[nodiscard]] std::optional<CubicNet> curve_of(const VolumeMesh& mesh, std::span<const int> nodes,
                                               const Tetrahedron& corners, int order);

/// Takes back as much of the bend of cubic tetrahedra as keeps them from being squashed. Returns the fraction
/// of the curved ones that were.
double relax_curves(MshFile& msh);

}  // namespace fieldline
