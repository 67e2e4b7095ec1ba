#pragma once

#include "io/meshes/msh.hpp"

namespace fieldline::cad {

/// The coarse triangles of a model's faces.
struct Sketch {
  explicit Sketch(const MshFile& msh);

  [[nodiscard]] SurfaceMesh surface_of(std::span<const int> faces) const;
  /// Of a strip with its area and its perimeter.
  [[nodiscard]] double width_of(int face) const;

  SurfaceMesh mesh;
  std::vector<int> face_of;                      ///< each triangle
  std::map<int, std::vector<int>> triangles_of;  ///< each face
};

}  // namespace fieldline::cad
