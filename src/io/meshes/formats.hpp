#pragma once

#include "fieldline/base/text.hpp"
#include "geometry/true_surface.hpp"
#include "io/scanner.hpp"

namespace fieldline {

[[nodiscard]] SurfaceMesh read_stl(FileScanner& file);
[[nodiscard]] SurfaceMesh read_obj(FileScanner& file);
[[nodiscard]] SurfaceMesh read_ply(FileScanner& file);

/// Of its name.
using GroupTest = std::function<bool(const std::string&)>;
/// Beside its triangles, a file gives only the physical volumes that are wanted.
[[nodiscard]] TrueSurface read_msh_surface(FileScanner& file, Warnings& warnings, const GroupTest& is_wanted);

/// `read_surface` of a file of triangles.
[[nodiscard]] TrueSurface read_true_surface(const std::filesystem::path& path, Warnings& warnings,
                                            const GroupTest& is_wanted);

}  // namespace fieldline
