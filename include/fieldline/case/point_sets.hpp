#pragma once

#include <string>
#include <vector>

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// A `[[probe]]` or a `[[gauge]]` with its points, or a `[[far_field]]` with its directions.
struct PointSet {
  static const TablesKey probe_key, gauge_key, far_field_key;

  std::string name;
  std::vector<Vec3> points;
  /// Of a plane, for pictures.
  std::vector<Triangle> triangles;
  /// Of a circle, in degrees.
  std::vector<double> angles;
  bool is_line = false;
};

/// `key` is one of the keys of PointSet. Directions come back with unit length. Points may leave out the
/// root's spare axis.
[[nodiscard]] std::vector<PointSet> read_point_sets(const Section& root, const TablesKey& key);

}  // namespace fieldline
