#pragma once

#include <filesystem>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Reads Gmsh MSH 2.2 or 4.1, STL, OBJ or PLY, by the file's extension, as it was saved: pass it to `repair`
/// before use. STEP, IGES and BREP files are meshed by Gmsh, and the first two come in metres. Throws
/// InputError with the file and the place.
[[nodiscard]] SurfaceMesh read_surface(const std::filesystem::path& path, Warnings& warnings);

/// Gmsh's MSH 2.2, with all digits and with the groups as physical surfaces.
[[nodiscard]] std::string format_msh(const SurfaceMesh& mesh);

}  // namespace fieldline
