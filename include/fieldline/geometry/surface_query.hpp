#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "fieldline/geometry/box_tree.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Inside and distance queries on a copy of a surface. Queries may run on several threads.
class SurfaceQuery {
 public:
  explicit SurfaceQuery(const SurfaceMesh& mesh);

  struct Nearest {
    int triangle = -1;
    Vec3 point;
    double distance = Bounds::infinity;
  };
  [[nodiscard]] Nearest nearest(Vec3 point) const;

  /// Whether an odd number of shells surround the point. The surface must be closed; its orientation is free.
  [[nodiscard]] bool contains(Vec3 point) const;

  /// A place where two triangles pierce each other or lie on each other, if there is one; touching does not
  /// count. With `matters`, only pairs of triangles for which it holds are looked at.
  [[nodiscard]] std::optional<Vec3> find_crossing(const std::function<bool(int, int)>& matters = {}) const;

 private:
  /// None where the ray grazes an edge.
  [[nodiscard]] std::optional<int> count_hits(Vec3 origin, Vec3 direction) const;

  std::vector<Corners> triangles_;
  BoxTree tree_;
};

}  // namespace fieldline
