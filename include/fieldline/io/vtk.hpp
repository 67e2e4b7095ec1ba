#pragma once

#include <span>
#include <string>
#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

struct FieldArray {
  std::string name;
  std::vector<double> values;
  int components = 1;
};

/// Values on triangles, or on bare points where there are no triangles.
struct FieldPiece {
  std::vector<Vec3> points;
  std::vector<Triangle> triangles = {};
  std::vector<FieldArray> point_data = {};
  std::vector<FieldArray> cell_data = {};
};

/// A VTK XML unstructured grid (.vtu).
[[nodiscard]] std::string format_vtu(const FieldPiece& piece);

struct SeriesEntry {
  double step;  ///< a time or a frequency
  std::string file;
};

/// A ParaView collection (.pvd).
[[nodiscard]] std::string format_pvd(std::span<const SeriesEntry> entries);

}  // namespace fieldline
