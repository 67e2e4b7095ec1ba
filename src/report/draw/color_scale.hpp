#pragma once

#include <span>

#include "report/draw/axis.hpp"
#include "report/draw/canvas.hpp"

namespace fieldline::draw {

inline constexpr Color solid_grey{176, 180, 186};

/// The colours of some values: viridis, or from blue over light grey to red where they have both signs. The
/// few that lie far beyond the others, as at an edge or a source, are left off the scale.
class ColorScale {
 public:
  ColorScale(std::string_view quantity, std::span<const double> values);

  /// That of a solid where the value is not finite.
  [[nodiscard]] Color operator()(double value) const;
  [[nodiscard]] bool has_values() const { return least <= most; }

  double least, most;  ///< of the finite values
  Axis axis;

 private:
  std::array<Color, 256> colors_{};
};

}  // namespace fieldline::draw
