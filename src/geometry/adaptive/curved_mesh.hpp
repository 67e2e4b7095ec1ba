#pragma once

// Quadratic triangles that stay on their true surface as they are split.

#include "geometry/true_surface.hpp"

namespace fieldline {

struct CurvedMesh {
  CurvedMesh() = default;
  /// The triangles of `flat` lie in the flat ones of `patches`, or have no true surface but themselves.
  CurvedMesh(SurfaceMesh flat, std::span<const QuadraticTriangle> patches);

  [[nodiscard]] bool is_curved(int triangle) const {
    return std::ranges::count(bulges[triangle], Vec3()) < 3;
  }
  /// The longest of a triangle's.
  [[nodiscard]] double bulge(int triangle) const;
  [[nodiscard]] double curvature(int triangle) const {
    return 8 * bulge(triangle) / std::pow(longest_edge(mesh.corners(triangle)), 2);
  }
  /// To the fourth order in its size.
  [[nodiscard]] double true_area(int triangle) const;
  /// The point of the true surface that belongs to one in a flat triangle.
  [[nodiscard]] Vec3 lifted(int triangle, Vec3 point) const;
  /// The angle between the true surfaces on both sides of an edge with two triangles, from 0 to pi.
  [[nodiscard]] double kink(Edge edge) const;
  /// Whether the surface ends, branches, has a kink or changes its groups there.
  [[nodiscard]] bool is_crease(Edge edge, std::span<const int> signatures) const;

  /// Splits each edge that one of its triangles marks, as 3 * triangle + corner. Returns the old triangle of
  /// each new one, and tells `on_split` of each edge in the order of the new vertices.
  std::vector<int> split(const std::vector<bool>& is_marked, const std::function<void(Edge)>& on_split);
  /// Turns edges in flat parts, for better triangles around the vertices from `first_new` on.
  void improve(int first_new);

  /// Vertices whose flat triangles straddle the true surface, so that their mean distance from it vanishes
  /// around each. Integrals over them are then right to the third order in their size, and not to the second.
  [[nodiscard]] std::vector<Vec3> straddling_vertices() const;

  static constexpr double least_kink = 5 * pi / 180;

  SurfaceMesh mesh;                         ///< with its vertices on the true surface
  std::vector<std::array<Vec3, 3>> bulges;  ///< from the straight middle of each edge to the true one
  std::vector<double> blurs;                ///< how far each quadratic triangle may be from the true surface
};

}  // namespace fieldline
