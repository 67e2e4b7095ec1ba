// Outlines that move, as SVG.

#include <fmt/core.h>

#include "base/units/units.hpp"
#include "fieldline/base/text.hpp"
#include "report/draw/draw.hpp"

namespace fieldline::draw {

Image draw_animation(const Animation& animation) {
  // In tenths of a pixel, so that whole numbers serve.
  constexpr double most_width = 10800, most_height = 4000, least_height = 1200, margin = 100, top = 340;
  const double across = animation.high[0] - animation.low[0], rise = animation.high[1] - animation.low[1];
  const double scale = std::min(most_width / across, most_height / rise),
               stretch = std::max(1.0, std::floor(1.5 * least_height / (scale * rise)));
  const double width = scale * across, height = stretch * scale * rise;
  const auto path_of = [&](const Outlines& outlines) {
    std::string path = "M0 0";
    for (const auto& outline : outlines) {
      path += 'M';
      for (const auto& [x, y] : outline)
        path += fmt::format("{:.0f} {:.0f} ", scale * (x - animation.low[0]),
                            stretch * scale * (animation.high[1] - y));
      path += 'Z';
    }
    return path;
  };
  const double first = animation.frames.front().time, last = animation.frames.back().time,
               seconds = std::clamp(last - first, 4.0, 30.0);
  const auto moving = [&](Outlines Animation::Frame::*part, std::string_view color) {
    std::string values;
    for (const Animation::Frame& frame : animation.frames)
      values += (values.empty() ? "" : ";") + path_of(frame.*part);
    return fmt::format(
        R"(<path fill="{}" d="{}"><animate attributeName="d" calcMode="discrete" dur="{}s" repeatCount="indefinite" values="{}"/></path>)",
        color, path_of(animation.frames.back().*part), seconds, values);
  };
  const std::string title =
      fmt::format("{}, from {} to {}; {} wide{}", animation.title, format_quantity(first, "s", 3),
                  format_quantity(last, "s", 3), format_quantity(across, "m", 3),
                  stretch > 1 ? fmt::format(", with heights drawn {:g} times as large", stretch) : "");
  const double whole_width = std::max(width, 7000.0) + 2 * margin, whole_height = top + height + 2 * margin;
  return {
      title,
      fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {2} {3}" font-family="DejaVu Sans, Segoe UI, Helvetica, Arial, sans-serif">)"
          R"(<rect width="100%" height="100%" fill="white"/><text x="{4}" y="220" font-size="150" fill="#22262c">{5}</text>)"
          R"(<svg x="{4}" y="{6}" width="{7}" height="{8}" fill-rule="evenodd">{9}<path fill="#b0b4ba" d="{10}"/>{11}</svg>)"
          R"(<rect x="{4}" y="{6}" width="{7}" height="{8}" fill="none" stroke="#646c76" stroke-width="10"/>)"
          R"(<rect x="{4}" y="{12}" height="40" fill="#646c76"><animate attributeName="width" from="0" to="{7}" dur="{13}s" repeatCount="indefinite"/></rect></svg>)",
          whole_width / 10, whole_height / 10, whole_width, whole_height, margin, escape_xml(title), top,
          width, height, moving(&Animation::Frame::liquid, "#56b4e9"), path_of(animation.still_solids),
          moving(&Animation::Frame::solids, "#e69f00"), top + height + 60, seconds)};
}

}  // namespace fieldline::draw
