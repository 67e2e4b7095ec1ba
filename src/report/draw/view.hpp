#pragma once

#include "fieldline/case/figures.hpp"
#include "report/draw/canvas.hpp"

namespace fieldline::draw {

/// Of the page of a picture, in pixels.
inline constexpr double title_size = 25, label_size = 19;
inline constexpr int edge = 24;

/// The parallel projection in which a scene is drawn: face on where it is flat, and else from a corner.
struct View {
  explicit View(const Scene& scene);

  /// Pixels from the left and from the top, and the distance towards the eye in metres.
  [[nodiscard]] Vec3 project(Vec3 point) const {
    return {(dot(point, right) - seen.lower.x) * scale_x, (seen.upper.y - dot(point, up)) * scale_y,
            dot(point, toward) - seen.lower.z};
  }

  /// The directions of the axes, and a length, below the view.
  void draw_compass(Canvas& canvas, int left, int bottom, bool has_scale = true) const;

  /// Towards the light: to the right, up, and towards the eye.
  static constexpr Vec3 light{-0.3478, 0.4969, 0.7951};
  [[nodiscard]] Vec3 lamp() const { return light.x * right + light.y * up + light.z * toward; }

  bool is_flat = false;
  Vec3 right, up, toward;
  Vec3 origin;                      ///< of the axes of a flat scene; of an oblique one, its first corner
  Bounds seen;                      ///< along those three
  int width = 0, height = 0;        ///< in pixels
  double scale_x = 0, scale_y = 0;  ///< pixels a metre; they differ only where a flat scene is very slender
};

}  // namespace fieldline::draw
