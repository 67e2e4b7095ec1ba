#pragma once

#include <functional>

#include "fieldline/geometry/box_tree.hpp"
#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

struct Location {
  int element;
  TetrahedronPoint point;
};

/// A connected mesh, and a tree to search it.
class VolumeQuery {
 public:
  explicit VolumeQuery(VolumeMesh mesh);

  [[nodiscard]] const VolumeMesh& mesh() const { return mesh_; }
  /// All elements, so that each run of 16, or of a power of two, lies close together.
  [[nodiscard]] const std::vector<int>& compact_order() const { return tree_.order(); }
  [[nodiscard]] const Bounds& bounds() const { return tree_.nodes().front().box; }

  /// The element that holds the point most deeply. It may miss the point by `margin`, in barycentric
  /// coordinates, as a curved wall misses the true surface.
  [[nodiscard]] std::optional<Location> locate(Vec3 point, double margin = 1e-3) const;

  /// Throws InputError where another element lies just beyond a side that has no neighbour. Then volumes
  /// touch or overlap without sharing nodes. Sides that are meant as walls are passed over.
  void require_conforming(const std::function<bool(int side)>& is_meant_as_wall) const;

 private:
  VolumeMesh mesh_;
  BoxTree tree_;
};

}  // namespace fieldline
