#pragma once

// From figures to images.

#include "fieldline/case/figures.hpp"

namespace fieldline::draw {

struct Image {
  std::string title;
  std::string bytes;
};

/// A PNG, with its title, its colour bar, and axes or a scale.
[[nodiscard]] Image draw_scene(const Scene& scene);
/// Whether no curve has two points, or all are zero.
[[nodiscard]] bool is_blank(const Plot& plot);
/// An SVG, of a plot that is not blank.
[[nodiscard]] Image draw_plot(const Plot& plot);

}  // namespace fieldline::draw
