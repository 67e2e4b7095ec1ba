#pragma once

#include "fieldline/case/figures.hpp"

namespace fieldline::draw {

/// The parallel projection in which a scene is drawn: face on where it is flat, and else from a corner.
struct View {
  explicit View(const Scene& scene);

  /// Pixels from the left and from the top, and the distance towards the eye in metres.
  [[nodiscard]] Vec3 project(Vec3 point) const {
    return {(dot(point, right) - seen.lower.x) * scale_x, (seen.upper.y - dot(point, up)) * scale_y,
            dot(point, toward) - seen.lower.z};
  }

  bool is_flat = false;
  Vec3 right, up, toward;
  Vec3 origin;                      ///< of the axes of a flat scene; of an oblique one, its first corner
  Bounds seen;                      ///< along those three
  int width = 0, height = 0;        ///< in pixels
  double scale_x = 0, scale_y = 0;  ///< pixels a metre; they differ only where a flat scene is very slender
};

/// Corner k has the upper bound along the axes whose bits it has.
[[nodiscard]] inline Vec3 corner_of(const Bounds& box, int k) {
  return {((k & 1) != 0 ? box.upper : box.lower).x, ((k & 2) != 0 ? box.upper : box.lower).y,
          ((k & 4) != 0 ? box.upper : box.lower).z};
}

}  // namespace fieldline::draw
