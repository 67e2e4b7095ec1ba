#pragma once

// Springs, dampers and mooring lines between a body and a fixed point.

#include "fieldline/base/vec3.hpp"

namespace fieldline::bodies {

struct Tether {
  Vec3 anchor;
  Vec3 point;            ///< on the body, at the start
  double length = 0;     ///< without load
  double stiffness = 0;  ///< the force over the stretch
  double damping = 0;
  /// For each metre, and in the fluid. With a weight it is an elastic catenary, which lies on a level bed
  /// through its anchor where it is slack; without, a straight spring that also pushes.
  Vec3 weight = {};

  /// On its end, which moves through `end`.
  [[nodiscard]] Vec3 force_at(Vec3 end, Vec3 velocity) const;
};

}  // namespace fieldline::bodies
