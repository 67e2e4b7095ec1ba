#pragma once

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/surface_mesh.hpp"
#include "io/scanner.hpp"

namespace fieldline {

[[nodiscard]] SurfaceMesh read_stl(Scanner& file);
[[nodiscard]] SurfaceMesh read_obj(Scanner& file);
[[nodiscard]] SurfaceMesh read_ply(Scanner& file);
[[nodiscard]] SurfaceMesh read_msh_surface(Scanner& file, Warnings& warnings);

}  // namespace fieldline
