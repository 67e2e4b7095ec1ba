#pragma once

#include <string>
#include <vector>

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// A `[[probe]]` or a `[[gauge]]` with its points, or a `[[far_field]]` with its directions.
struct PointSet {
  static const TablesKey probe_key, gauge_key, far_field_key;
  /// A `[[probe]]` that may also be a mesh.
  static const TablesKey map_key;

  std::string name;
  std::vector<Vec3> points;
  /// Of a plane or a mesh, for pictures.
  std::vector<Triangle> triangles;
  /// Of a circle, in degrees.
  std::vector<double> angles;
  bool is_line = false, is_mesh = false;
};

/// `key` is one of the keys of PointSet. Directions come back with unit length. Points may leave out the
/// root's spare axis. `warnings` gets those of mesh files.
[[nodiscard]] std::vector<PointSet> read_point_sets(const Section& root, const TablesKey& key,
                                                    Warnings* warnings = nullptr);

}  // namespace fieldline
