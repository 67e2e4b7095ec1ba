#pragma once

// From figures to images.

#include "case/overview.hpp"
#include "fieldline/case/figures.hpp"

namespace fieldline::draw {

struct Image {
  std::string title;
  std::string bytes;
};

/// A PNG, with its title, its colour bar, and axes or a scale.
[[nodiscard]] Image draw_scene(const Scene& scene);
/// A PNG of the parts with their names, the mesh, the sources and the probes.
[[nodiscard]] Image draw_overview(const Overview& overview);
/// Whether no curve has two points, or all are zero.
[[nodiscard]] bool is_blank(const Plot& plot);
/// An SVG, of a plot that is not blank.
[[nodiscard]] Image draw_plot(const Plot& plot);

/// An SVG that plays by itself.
[[nodiscard]] Image draw_animation(const Animation& animation);

}  // namespace fieldline::draw
