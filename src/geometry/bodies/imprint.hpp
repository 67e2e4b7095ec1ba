#pragma once

// Surfaces that touch or cross are split along the lines where they meet, so that they share vertices and
// edges there. What is nearer than a tolerance touches, as the faces of a single-precision file never quite
// coincide.

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

[[nodiscard]] bool touch(const Corners& a, const Corners& b, double tolerance);

struct Imprint {
  SurfaceMesh mesh;  ///< without groups; it begins with the vertices of the original
  /// For each triangle, the original ones that it lies on. Surfaces that lie on each other share their
  /// triangles.
  std::vector<std::vector<int>> origins;

  /// These triangles, each in the groups of its origins.
  [[nodiscard]] SurfaceMesh part(const SurfaceMesh& original, std::span<const int> kept) const;
};

/// The triangles of each round are imprinted with those of all earlier ones, but not with each other. Those
/// of round -1 only follow their neighbours. With `last_is_tool`, the last round leaves its lines, and is
/// then dropped. None where rounding has made the lines cross; another tolerance may then do.
[[nodiscard]] std::optional<Imprint> imprint(const SurfaceMesh& mesh, std::span<const int> rounds,
                                             double tolerance, bool last_is_tool = false);

/// The tolerances to try for bodies with these coordinates, of which the smallest is `least_size` across.
[[nodiscard]] std::array<double, 5> tolerances_for(const Bounds& bounds, double least_size);

/// For the `part` of an imprint with those triangles: removes the new vertices that the shape and the groups
/// do not need, and turns edges. No edge grows longer than those of the original. `finest` is the least width
/// of the triangles of a tool.
void tidy_seams(SurfaceMesh& part, const SurfaceMesh& original, const Imprint& imprinted,
                std::span<const int> kept, double tolerance, double finest = Bounds::infinity);

}  // namespace fieldline
