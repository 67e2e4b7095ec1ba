#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace fieldline::draw {

using Color = std::array<std::uint8_t, 3>;

inline constexpr Color white{255, 255, 255}, ink{34, 38, 44}, faint_ink{100, 108, 118};

/// Inline, as each sample of a picture takes it.
[[nodiscard]] inline Color mix(const Color& from, const Color& to, double fraction) {
  const auto parts = static_cast<int>(fraction * 65536);
  const auto channel = [&](int k) {
    return static_cast<std::uint8_t>(from[k] + ((parts * (to[k] - from[k]) + 32768) >> 16));
  };
  return {channel(0), channel(1), channel(2)};
}

/// In pixels from the top left corner.
struct Spot {
  double x = 0, y = 0;
};

/// An image to draw on, white at first. What falls outside is left out.
class Canvas {
 public:
  Canvas(int width, int height)
      : width_(width), height_(height), pixels_(std::size_t{1} * width * height, white) {}

  void blend(int x, int y, const Color& color, double opacity = 1);
  void line(Spot from, Spot to, const Color& color, double thickness = 1.5);
  /// `at` is on the baseline, and `anchor` the fraction of the text that lies left of it.
  void text(Spot at, std::string_view utf8, double size, const Color& color, double anchor = 0);
  [[nodiscard]] static double text_width(std::string_view utf8, double size);

  [[nodiscard]] std::string png() const;

 private:
  int width_, height_;
  std::vector<Color> pixels_;
};

}  // namespace fieldline::draw
