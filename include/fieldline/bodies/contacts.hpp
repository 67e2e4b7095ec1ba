#pragma once

// Where free bodies touch each other, other solids and the walls of a box.

#include "fieldline/bodies/rigid_body.hpp"
#include "fieldline/geometry/surface_query.hpp"

namespace fieldline::bodies {

/// A closed surface that faces outward. A container is solid outside it.
class Collider {
 public:
  /// It feels others at points `spacing` apart, if that is given. With `is_planar`, only its section at z = 0
  /// counts.
  Collider(const SurfaceMesh& surface, bool is_container, bool is_planar, std::optional<double> spacing);

  /// Where a collider is now.
  struct Pose {
    Placement placement;
    std::function<Vec3(Vec3)> velocity_at;
    std::optional<int> body;  ///< in the dynamics, if it is free
  };

  /// Those of its points that lie within `margin` of another's surface, on either side, and are not spared.
  [[nodiscard]] std::vector<Contact> contacts_with(const Collider& other, const Pose& pose,
                                                   const Pose& others, double margin,
                                                   const std::vector<bool>& is_spared = {}) const;

  // As it was given.
  [[nodiscard]] const std::vector<Vec3>& points() const { return points_; }
  [[nodiscard]] bool holds(Vec3 point) const { return query_.contains(point) != is_container_; }

 private:
  SurfaceMesh surface_;
  SurfaceQuery query_;

  bool is_container_;
  std::vector<Vec3> points_;
};

}  // namespace fieldline::bodies
