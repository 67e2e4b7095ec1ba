#pragma once

// A depth buffer with several samples in each pixel.

#include "report/draw/canvas.hpp"
#include "report/draw/view.hpp"

namespace fieldline::draw {

/// Mild, so that a colour can still be read off a scale. The cosine is that with `View::lamp`.
[[nodiscard]] inline Color shaded(const Color& color, double cosine) {
  return mix({0, 0, 0}, color, 0.58 + 0.42 * std::clamp(cosine, 0.0, 1.0));
}

[[nodiscard]] inline bool holds(const Bounds& box, Vec3 point) {
  return distance_squared(box, {point, point}) == 0;
}

class Raster {
 public:
  static constexpr int fineness = 2;  ///< samples along each side of a pixel

  explicit Raster(const View& view);

  /// What is drawn next covers all that was.
  void forget_depths();
  void add_ball(Vec3 center, double radius, const Color& color, bool is_shaded);
  void add_outline(const Bounds& box);
  /// With its top left corner at a pixel of the canvas.
  void copy_to(Canvas& canvas, int left, int top) const;

  [[nodiscard]] std::size_t index_of(int x, int y) const { return std::size_t{1} * y * width + x; }
  [[nodiscard]] Vec3 place_of(Vec3 point) const {
    const Vec3 pixel = view_.project(point);
    return {fineness * pixel.x, fineness * pixel.y, pixel.z};
  }
  /// Whose centre is not before `place`, from 0 to `count`.
  static int first_sample(double place, int count) {
    return static_cast<int>(std::ceil(std::clamp(place - 0.5, 0.0, 1.0 * count)));
  }

  void put(std::size_t sample, double depth, const Color& color) {
    if (depth > depths[sample]) {
      depths[sample] = static_cast<float>(depth);
      colors[sample] = color;
    }
  }

  /// Calls `visit(sample, depth, barycentric coordinates)` where the triangle is in front.
  template <class Visit>
  void scan(const Corners& corners, Visit visit) {
    const Corners seen{place_of(corners[0]), place_of(corners[1]), place_of(corners[2])};
    const Vec3 xs{seen[0].x, seen[1].x, seen[2].x}, ys{seen[0].y, seen[1].y, seen[2].y},
        zs{seen[0].z, seen[1].z, seen[2].z};
    const double twice_area = 2 * area_vector(seen).z;
    if (!(std::abs(twice_area) > 1e-9)) return;
    const Vec3 by_x = cross(ys, {1, 1, 1}) / twice_area, by_y = cross({1, 1, 1}, xs) / twice_area,
               at_origin = cross(xs, ys) / twice_area;
    const Bounds box = bounding_box(seen);
    for (int y = first_sample(box.lower.y, height); y < first_sample(box.upper.y, height); ++y) {
      const Vec3 at_left = at_origin + (y + 0.5) * by_y;
      double from = box.lower.x, to = box.upper.x;
      for (int k = 0; k < 3; ++k) {
        if (by_x[k] > 0) from = std::max(from, -at_left[k] / by_x[k]);
        if (by_x[k] < 0) to = std::min(to, -at_left[k] / by_x[k]);
      }
      // A little overlap closes the seams between neighbours.
      for (int x = first_sample(from - 1e-3, width), end = first_sample(to + 1e-3, width); x < end; ++x) {
        const Vec3 at = at_left + (x + 0.5) * by_x;
        if (const double depth = dot(at, zs); depth > depths[index_of(x, y)])
          visit(index_of(x, y), depth, at);
      }
    }
  }

  const int width, height;  ///< in samples
  std::vector<Color> colors;
  std::vector<float> depths;

 private:
  const View& view_;
};

}  // namespace fieldline::draw
