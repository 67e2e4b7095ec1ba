#pragma once

#include <functional>

#include "io/cad/model.hpp"

namespace fieldline::cad {

/// What to fill with curved tetrahedra, and how finely.
struct VolumeRequest {
  /// The last `surroundings` of them are shapes around all others, the innermost first.
  std::vector<Part> parts;
  int surroundings = 0;
  /// They cut the parts and name their pieces, but add no space of their own.
  std::vector<Part> regions = {};
  /// The edge length to aim at in a piece of that part with these labels, which is so thick. For the part's
  /// faces, the thickness is infinite, and so may the length be.
  std::function<double(std::span<const std::string> labels, int part, double thickness)> size;
  std::vector<std::string> walls =
      {};  ///< labels of surfaces that no field passes; such solids are hollowed out
  std::vector<std::string> conductors = {};  ///< labels with edges as sharp, which keep their elements
  std::vector<std::string> gaps = {};        ///< labels of sheets that get two elements across at least
  std::vector<std::string> periodic = {};    ///< pairs of labels of faces, each a shifted copy of the other
  bool is_walled = true;                     ///< so is the outside
  std::vector<std::pair<Vec3, double>> spots = {};  ///< points with an edge length of their own
  double edge_refinement = 1;                       ///< beyond the usual
  std::function<void(double elements)> require_memory_fit;
};

/// Elements are smaller towards the sharp edges of walls. Each name of a body is a volume, unless that is
/// hollow, and a surface. Throws InputError.
[[nodiscard]] VolumeMesh mesh_volume(const VolumeRequest& request);

}  // namespace fieldline::cad
