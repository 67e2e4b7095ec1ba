#pragma once

#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

/// Between vertices, in a straight line.
[[nodiscard]] double longest_edge(const VolumeMesh& mesh);

/// Eight elements for each, which keep its shape, its groups and its tag. The result is connected.
[[nodiscard]] VolumeMesh split_in_eight(const VolumeMesh& mesh);

}  // namespace fieldline
