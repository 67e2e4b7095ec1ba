#pragma once

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/surface_mesh.hpp"
#include "io/scanner.hpp"

namespace fieldline {

[[nodiscard]] SurfaceMesh read_stl(FileScanner& file);
[[nodiscard]] SurfaceMesh read_obj(FileScanner& file);
[[nodiscard]] SurfaceMesh read_ply(FileScanner& file);
[[nodiscard]] SurfaceMesh read_msh_surface(FileScanner& file, Warnings& warnings);

}  // namespace fieldline
