#pragma once

#include "report/draw/color_scale.hpp"
#include "report/draw/view.hpp"

namespace fieldline::draw {

/// Draws what the view sees, with its top left corner at a pixel of the canvas. Returns whether a shell was
/// cut open to show others within it.
bool paint_scene(Canvas& canvas, int left, int top, const Scene& scene, const View& view,
                 const ColorScale& scale);

}  // namespace fieldline::draw
