#pragma once

// The `file` of a geometry, in metres, and the `shells` that are picked from it.

#include "fieldline/case/case.hpp"
#include "geometry/true_surface.hpp"
#include "io/cad/file.hpp"

namespace fieldline::detail {

extern const PathKey file_key;
extern const NumberKey weld_key;
extern const LabelsKey shells_key;

[[nodiscard]] bool is_stl(const std::filesystem::path& path);
/// A file of triangles, as it is saved.
[[nodiscard]] TrueSurface read_saved_surface(const Section& section, const std::filesystem::path& path,
                                             Warnings& warnings);
[[nodiscard]] TrueSurface read_repaired_surface(const Section& section, const std::filesystem::path& path,
                                                Warnings& warnings);
[[nodiscard]] std::shared_ptr<const cad::File> read_cad_file(const Section& section,
                                                             const std::filesystem::path& path,
                                                             Warnings& warnings);

}  // namespace fieldline::detail
