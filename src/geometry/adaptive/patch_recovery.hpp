#pragma once

// A smooth value at a point of a surface, from values in the middles of its triangles (Zienkiewicz and Zhu).

#include "geometry/adaptive/curved_mesh.hpp"

namespace fieldline {

class PatchRecovery {
 public:
  /// The mesh must outlive this.
  explicit PatchRecovery(const SurfaceMesh& mesh);

  /// Triangles and their weights in a quadratic that is fitted within `radius` of a point over `triangle`, up
  /// to the creases around it. Where too few lie there, that triangle stands alone.
  [[nodiscard]] std::vector<std::pair<int, double>> weights(Vec3 point, int triangle, double radius) const;

 private:
  [[nodiscard]] std::vector<int> patch(Vec3 point, int triangle, double radius) const;

  const SurfaceMesh& mesh_;
  std::vector<int> signatures_;
  std::vector<std::vector<int>> fans_;  ///< the triangles at each vertex
};

}  // namespace fieldline
