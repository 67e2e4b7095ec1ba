#include "report/draw/raster.hpp"

namespace fieldline::draw {

Raster::Raster(const View& view)
    : width(fineness * view.width),
      height(fineness * view.height),
      colors(std::size_t{1} * width * height, white),
      depths(colors.size()),
      view_(view) {
  forget_depths();
}

void Raster::forget_depths() { std::ranges::fill(depths, -std::numeric_limits<float>::infinity()); }

void Raster::add_ball(Vec3 center, double radius, const Color& color, bool is_shaded) {
  const Vec3 at = place_of(center);
  const double wide = std::max(0.75, fineness * radius * view_.scale_x),
               tall = std::max(0.75, fineness * radius * view_.scale_y);
  for (int y = first_sample(at.y - tall, height); y < first_sample(at.y + tall, height); ++y)
    for (int x = first_sample(at.x - wide, width); x < first_sample(at.x + wide, width); ++x) {
      const double u = (x + 0.5 - at.x) / wide, v = (at.y - y - 0.5) / tall,
                   w = std::sqrt(std::max(0.0, 1 - u * u - v * v));
      if (w > 0)
        put(index_of(x, y), at.z + w * radius,
            is_shaded ? shaded(color, dot({u, v, w}, View::light)) : color);
    }
}

void Raster::add_outline(const Bounds& box) {
  const double radius = 0.7 / view_.scale_x;
  for (int k = 0; k < 8; ++k)
    for (const int bit : {1, 2, 4}) {
      const Vec3 from = corner_of(box, k), way = corner_of(box, k | bit) - from;
      const int count = static_cast<int>(2 * norm(way) / radius);
      for (int n = 0; n < count; ++n) add_ball(from + 1.0 * n / count * way, radius, faint_ink, false);
    }
}

void Raster::copy_to(Canvas& canvas, int left, int top) const {
  constexpr int samples = fineness * fineness;
  for (int y = 0; y < view_.height; ++y)
    for (int x = 0; x < view_.width; ++x) {
      Color mean{};
      for (int channel = 0; channel < 3; ++channel) {
        int sum = samples / 2;
        for (int n = 0; n < samples; ++n)
          sum += colors[index_of(fineness * x + n % fineness, fineness * y + n / fineness)][channel];
        mean[channel] = sum / samples;
      }
      canvas.blend(left + x, top + y, mean);
    }
}

}  // namespace fieldline::draw
