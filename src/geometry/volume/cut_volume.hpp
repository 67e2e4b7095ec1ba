#pragma once

#include "fieldline/geometry/volume_query.hpp"

namespace fieldline {

struct VolumeCut {
  SurfaceMesh mesh;                 ///< each element has vertices of its own
  std::vector<Location> locations;  ///< of the vertices
};

/// The section of some elements where the coordinate along `axis` is `position`, with about so many triangles
/// where the elements do not need more. In a curved element it is the image of the straight one's section.
[[nodiscard]] VolumeCut cut_volume(const VolumeMesh& mesh, std::span<const int> elements, int axis,
                                   double position, int triangles);

}  // namespace fieldline
