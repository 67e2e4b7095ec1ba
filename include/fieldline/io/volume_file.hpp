#pragma once

#include <filesystem>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

/// The tetrahedra of geometric order 1 to 3 in a Gmsh file, connected, with coordinates times `metres`.
/// Physical volumes and surfaces are its groups; in a file without any, the elementary ones are. Throws
/// InputError.
[[nodiscard]] VolumeMesh read_volume(const std::filesystem::path& path, Warnings& warnings,
                                     double metres = 1);

/// Gmsh's MSH 2.2, with the groups as physical ones. Each element must be in a volume.
[[nodiscard]] std::string format_msh(const VolumeMesh& mesh);

}  // namespace fieldline
