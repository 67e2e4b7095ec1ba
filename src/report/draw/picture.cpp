// The page of a picture: title, colour bar, and axes or a scale.

#include <fmt/core.h>

#include "base/units/units.hpp"
#include "fieldline/base/text.hpp"
#include "report/draw/draw.hpp"
#include "report/draw/scene.hpp"

namespace fieldline::draw {
namespace {

constexpr int head = 124, axes_below = 76;
constexpr int bar_thickness = 22, bar_below = 96, least_width = 860;

class Sheet {
 public:
  Sheet(const View& view, const ColorScale& scale)
      : view_(view),
        scale_(scale),
        is_bar_beside_(view.height >= 380),
        across_(axis_along(view.right, 0, std::max(1.5, view.width / 85.0))),
        upward_(axis_along(view.up, 1, std::max(2.0, view.height / 55.0))),
        before_(
            std::max(100, view.is_flat ? 2 * edge + static_cast<int>(upward_.label_width(label_size)) : 0)),
        taken_(before_ + view.width +
               (is_bar_beside_ ? 100 + std::max(70, static_cast<int>(scale.axis.label_width(label_size)))
                               : 2 * edge)),
        width_(std::max(taken_, least_width)),
        left_(before_ + (width_ - taken_) / 2),
        bottom_(head + view.height),
        canvas_(width_, bottom_ + axes_below + (is_bar_beside_ ? 0 : bar_below)) {}

  std::string draw(const Scene& scene, const std::string& title) {
    const bool is_cut_open = paint_scene(canvas_, left_, head, scene, view_, scale_);
    const Axis& bar = scale_.axis;
    const auto number = [&](double value) {
      return format_number(std::abs(value) < 1e-4 * (bar.high - bar.low) ? 0 : value / bar.factor,
                           digits_to_show(value, (scale_.most - scale_.least) / 100));
    };
    const std::string range =
        scale_.has_values() ? listed({"From", number(scale_.least), "to", number(scale_.most), bar.unit}, " ")
                            : "No values";
    const double fit = std::min(1.0, (width_ - 2 * edge) / Canvas::text_width(title, title_size));
    canvas_.text({edge, 42}, title, title_size * std::max(fit, 0.6), ink);
    canvas_.text({edge, 70}, listed({range, is_cut_open ? "outer surfaces are cut open" : ""}, "; "),
                 label_size - 2, faint_ink);
    if (view_.is_flat)
      draw_axes();
    else
      view_.draw_compass(canvas_, left_, bottom_, scene.stage->has_scale);
    draw_bar();
    return canvas_.png();
  }

 private:
  /// Both have the same unit.
  [[nodiscard]] Axis axis_along(Vec3 direction, int index, double count) const {
    const auto [lower, upper] = view_.seen;
    const double start = dot(view_.origin, direction);
    Axis axis = Axis::linear("distance_m", lower[index] - start, upper[index] - start, count, false,
                             std::max(upper.x - lower.x, upper.y - lower.y));
    const auto rounded = [&](int k) { return std::round(100 * direction[k]) / 100 + 0.0; };
    axis.label = "Along " + format_point({rounded(0), rounded(1), rounded(2)});
    for (int k = 0; k < 3; ++k)
      if (direction[k] > 1 - 1e-9) axis.label = {"xyz"[k]};
    return axis;
  }

  void draw_axes() {
    const double left = left_ - 0.5, right = left_ + view_.width + 0.5, top = head - 0.5,
                 bottom = bottom_ + 0.5;
    for (const double x : {left, right}) canvas_.line({x, top}, {x, bottom}, faint_ink, 1);
    for (const double y : {top, bottom}) canvas_.line({left, y}, {right, y}, faint_ink, 1);
    across_.thin_ticks(view_.width, label_size);
    for (const auto& [value, label] : across_.ticks) {
      const double x = std::lerp(left, right, across_.fraction(value));
      canvas_.line({x, bottom}, {x, bottom + 6}, faint_ink);
      canvas_.text({x, bottom + 28}, label, label_size, ink, 0.5);
    }
    for (const auto& [value, label] : upward_.ticks) {
      const double y = std::lerp(bottom, top, upward_.fraction(value));
      canvas_.line({left - 6, y}, {left, y}, faint_ink);
      canvas_.text({left - 11, y + 7}, label, label_size, ink, 1);
    }
    canvas_.text({(left + right) / 2, bottom + 58}, across_.title(), label_size, ink, 0.5);
    canvas_.text(
        {std::max(1.0 * edge, left - 11 - Canvas::text_width(upward_.title(), label_size)), top - 16},
        upward_.title(), label_size, ink);
  }

  /// A pointed end says that some values lie beyond it.
  void draw_bar() {
    Axis axis = scale_.axis;
    const int length = is_bar_beside_ ? std::min(view_.height - 60, 460) : 560;
    if (!is_bar_beside_) axis.thin_ticks(length, label_size);
    const auto at = [&](double along, double across) {
      return is_bar_beside_
                 ? Spot{left_ + view_.width + 40 + across, head + (view_.height + length) / 2.0 - along}
                 : Spot{(width_ - length) / 2.0 + along, bottom_ + axes_below + 16 + across};
    };
    const double margin = 1e-3 * (axis.high - axis.low);
    for (int along = scale_.least < axis.low - margin ? -bar_thickness : 0;
         along < length + (scale_.most > axis.high + margin ? bar_thickness : 0); ++along) {
      const int inset = std::max({0, -along, along - length}) / 2;
      for (int across = inset; across < bar_thickness - inset; ++across) {
        const Spot spot = at(along, across);
        canvas_.blend(static_cast<int>(spot.x), static_cast<int>(spot.y),
                      scale_(std::lerp(axis.low, axis.high, (along + 0.5) / length)));
      }
    }
    for (const auto& [value, label] : axis.ticks) {
      const double along = length * axis.fraction(value);
      const Spot end = at(along, bar_thickness + 6);
      canvas_.line(at(along, bar_thickness), end, faint_ink);
      canvas_.text(is_bar_beside_ ? Spot{end.x + 5, end.y + 7} : Spot{end.x, end.y + 22}, label, label_size,
                   ink, is_bar_beside_ ? 0 : 0.5);
    }
    canvas_.text(is_bar_beside_ ? at(length + 30, 0) : at(length + 34, 18), axis.unit, label_size, ink);
  }

  const View& view_;
  const ColorScale& scale_;
  bool is_bar_beside_;
  Axis across_, upward_;  ///< of a flat view
  int before_, taken_, width_, left_, bottom_;
  Canvas canvas_;
};

}  // namespace

Image draw_scene(const Scene& scene) {
  const View view(scene);
  const ColorScale scale(scene.quantity, scene.values);
  const std::string title = listed({scale.axis.label, scene.caption}, " ");
  return {title, Sheet(view, scale).draw(scene, title)};
}

}  // namespace fieldline::draw
