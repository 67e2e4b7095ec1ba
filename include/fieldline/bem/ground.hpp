#pragma once

#include <optional>

#include "fieldline/base/warnings.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline::bem {

/// An endless plane that mirrors a model: rigid for sound, and at 0 V for charges.
struct Ground {
  Vec3 point;
  Vec3 normal;  ///< of unit length, towards the model
  /// Vertices closer to the plane than this are moved into it. By default 1e-4 of the mesh's diagonal.
  std::optional<double> tolerance = {};

  [[nodiscard]] double height_of(Vec3 place) const { return dot(place - point, normal); }
  [[nodiscard]] Vec3 image_of(Vec3 place) const { return place - 2 * height_of(place) * normal; }
  [[nodiscard]] Vec3 reflected(Vec3 direction) const {
    return direction - 2 * dot(direction, normal) * normal;
  }
  [[nodiscard]] bool is_left_by(Vec3 direction) const {
    return dot(direction, normal) > 1e-9 * norm(direction);
  }

  /// Moves the vertices that are nearly in the plane exactly there, and fills in the tolerance. Throws
  /// InputError for a mesh that reaches below it. What follows needs this first.
  [[nodiscard]] Warnings settle(SurfaceMesh& mesh);
  [[nodiscard]] bool holds(Vec3 vertex) const { return height_of(vertex) <= tolerance.value() / 2; }
  [[nodiscard]] bool holds(const Corners& corners) const {
    return holds(corners[0]) && holds(corners[1]) && holds(corners[2]);
  }
  /// Appends the images of the vertices, and of the triangles that do not lie in the plane, with their second
  /// and third corner exchanged. Returns the original of each of those.
  std::vector<int> add_images(SurfaceMesh& mesh) const;
};

}  // namespace fieldline::bem
