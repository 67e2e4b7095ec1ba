#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline::detail {

/// In metres, from the columns with these `labels`, or else from those titled x, y and z. The `spare_axis`
/// may be left out, and is then 0. Throws InputError.
[[nodiscard]] std::vector<Vec3> read_points_table(const std::filesystem::path& path,
                                                  std::span<const std::string> labels, int dimensions,
                                                  std::optional<int> spare_axis);

}  // namespace fieldline::detail
