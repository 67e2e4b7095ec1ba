#pragma once

// A shape model on disk; docs/shape-models.md has the format.

#include <filesystem>
#include <iosfwd>

#include "fieldline/geometry/deformation.hpp"

namespace fieldline {

void write_shape_model(std::ostream& file, const ShapeModel& model);
/// Throws InputError for another kind of file, a damaged one, or one of a later format.
[[nodiscard]] ShapeModel read_shape_model(const std::filesystem::path& path);

}  // namespace fieldline
