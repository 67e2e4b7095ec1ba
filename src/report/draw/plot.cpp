// Curves as SVG.

#include <fmt/core.h>

#include "base/units/units.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "report/draw/axis.hpp"
#include "report/draw/canvas.hpp"
#include "report/draw/draw.hpp"

namespace fieldline::draw {
namespace {

/// Okabe and Ito's colours, which the colour-blind can tell apart, with a grey for their yellow.
constexpr std::array colors{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                            "#e69f00", "#56b4e9", "#000000", "#888888"};
constexpr double width = 560, least_left = 76, right = 536, frame_top = 44, bottom = 300, text_size = 13;
constexpr double polar_radius = 128, most_plotted_decibels = 40;
constexpr int most_marked_points = 30;

bool is_count(std::string_view quantity) {
  return quantity == "iteration" || quantity == "mode" || quantity == "samples";
}

class PlotSheet {
 public:
  explicit PlotSheet(const Plot& plot)
      : plot_(plot), curves_(std::span(plot.curves).first(std::min(plot.curves.size(), colors.size()))) {
    for (const Curve& curve : curves_) {
      int count = 0;
      for (std::size_t n = 0; n < curve.x.size(); ++n)
        if (is_drawn(curve.y[n])) {
          range_.add(Vec3{curve.x[n], curve.y[n]});
          ++count;
        }
      for (std::size_t n = 0; n < curve.spread.size(); ++n)
        for (const double limit : {curve.y[n] - curve.spread[n], curve.y[n] + curve.spread[n]})
          if (is_drawn(limit)) range_.add(Vec3{curve.x[n], limit});
      has_line_ = has_line_ || count > 1;
    }
  }

  [[nodiscard]] bool is_blank() const { return !has_line_ || (range_.lower.y == 0 && range_.upper.y == 0); }

  std::string draw(const std::string& title) {
    text({12, 22}, title, "start", std::clamp(15 * (width - 24) / Canvas::text_width(title, 15), 9.0, 15.0));
    const double height = add_legend(plot_.style == Plot::Style::polar   ? draw_polar()
                                     : plot_.style == Plot::Style::smith ? draw_smith()
                                                                         : draw_axes());
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {2} {3}" )"
        R"(font-family="DejaVu Sans, Segoe UI, Helvetica, Arial, sans-serif" fill="#22262c">)"
        R"(<rect width="100%" height="100%" fill="white"/>{4}</svg>)",
        2 * width, 2 * height, width, height, body_);
  }

 private:
  [[nodiscard]] bool is_drawn(double y) const {
    return std::isfinite(y) && (y > 0 || plot_.style != Plot::Style::logarithmic);
  }

  void text(Spot at, std::string_view words, std::string_view anchor, double size = text_size,
            double degrees = 0) {
    body_ += fmt::format(
        R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" text-anchor="{}" font-size="{:.1f}">{}</text>)svg",
        at.x, at.y, degrees, anchor, size, escape_xml(words));
  }
  void line(Spot from, Spot to, std::string_view color = "#dfe2e6", double thickness = 1) {
    body_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>)", from.x,
                         from.y, to.x, to.y, color, thickness);
  }

  /// Of the points within half a unit from left to right, only the ends and the extremes stay. On a curve
  /// that turns round, they must be that close in height too.
  static std::string path_through(std::span<const Spot> spots, bool turns) {
    std::string path;
    for (auto first = spots.begin(); first != spots.end();) {
      const auto end = std::find_if(first + 1, spots.end(), [&](Spot spot) {
        return std::abs(spot.x - first->x) > 0.5 || (turns && std::abs(spot.y - first->y) > 0.5);
      });
      const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Spot::y);
      std::vector kept{first, std::min(low, high), std::max(low, high), end - 1};
      kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
      for (const auto spot : kept)
        path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', spot->x, spot->y);
      first = end;
    }
    return path;
  }

  /// Over points without a gap.
  template <class Place>
  void add_band(const Curve& curve, std::span<const int> run, const char* color, Place place) {
    if (curve.spread.empty() || run.empty()) return;
    std::vector<Spot> outline(2 * run.size());
    for (std::size_t k = 0; k < run.size(); ++k) {
      const double x = curve.x[run[k]], y = curve.y[run[k]], spread = curve.spread[run[k]];
      outline[k] = place(x, y + spread);
      outline[outline.size() - 1 - k] = place(x, is_drawn(y - spread) ? y - spread : 1e-300);
    }
    body_ += fmt::format(R"(<path class="band" d="{}Z" fill="{}" fill-opacity="0.22"/>)",
                         path_through(outline, true), color);
  }

  template <class Place>
  void add_curves(Place place) {
    const bool is_polar = plot_.style == Plot::Style::polar, is_smith = plot_.style == Plot::Style::smith;
    for (std::size_t k = 0; k < curves_.size(); ++k) {
      const Curve& curve = curves_[k];
      std::vector<int> order = indices(count_of(curve.x));
      if (!is_smith) std::ranges::stable_sort(order, {}, [&](int n) { return curve.x[n]; });
      if (is_polar && !order.empty()) order.push_back(order[0]);
      std::vector<std::vector<int>> runs(1);
      for (const int n : order)
        if (is_drawn(curve.y[n]))
          runs.back().push_back(n);
        else
          runs.emplace_back();
      std::string path;
      for (const std::vector<int>& run : runs) {
        add_band(curve, run, colors[k], place);
        std::vector<Spot> spots;
        for (const int n : run) {
          const Spot spot = spots.emplace_back(place(curve.x[n], curve.y[n]));
          if (is_smith ? n == 0 : !is_polar && count_of(order) <= most_marked_points)
            body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"/>)", spot.x, spot.y,
                                 colors[k]);
        }
        path += path_through(spots, is_polar || is_smith);
      }
      body_ +=
          fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="1.7" stroke-linejoin="round"/>)",
                      path, colors[k]);
    }
  }

  /// These return where they end below.
  double draw_axes() {
    const auto [low, high] = range_;
    Axis across =
        plot_.x == "frequency_hz" && low.x > 0 && high.x >= 10 * low.x
            ? Axis::logarithmic(plot_.x, low.x, high.x)
            : Axis::linear(plot_.x, low.x, high.x, is_count(plot_.x) ? std::min(8.0, high.x - low.x) : 8);
    const Axis upward = plot_.style == Plot::Style::logarithmic && high.y >= 10 * low.y
                            ? Axis::logarithmic(plot_.y, std::max(low.y, 1e-14 * high.y) / 1.3, high.y * 1.3)
                            : Axis::linear(plot_.y, low.y, high.y, 7, true);
    const double left = std::max(least_left, 36 + upward.label_width(text_size));
    across.thin_ticks(right - left, text_size);
    const auto place = [&](double x, double y) {
      return Spot{std::lerp(left, right, across.fraction(x)),
                  std::lerp(bottom, frame_top, std::max(-0.005, upward.fraction(y)))};
    };
    for (const auto& [value, label] : across.ticks) {
      const Spot foot = place(value, upward.low);
      line(foot, {foot.x, frame_top});
      text({foot.x, bottom + 18}, label, "middle");
    }
    for (const auto& [value, label] : upward.ticks) {
      const Spot foot = place(across.low, value);
      line(foot, {right, foot.y});
      text({left - 6, foot.y + 4.5}, label, "end");
    }
    body_ += fmt::format(R"(<path d="M{} {}V{}H{}" fill="none" stroke="#646c76"/>)", left, frame_top, bottom,
                         right);
    text({(left + right) / 2, bottom + 38}, across.title(), "middle");
    text({20, (frame_top + bottom) / 2}, upward.title(), "middle", text_size, -90);
    add_curves(place);
    return bottom + 44;
  }

  double draw_polar() {
    const double high = range_.upper.y;
    const double low = QuantityName(plot_.y).unit.starts_with("dB")
                           ? std::clamp(range_.lower.y - 3, high - most_plotted_decibels, high - 10)
                           : std::min(range_.lower.y, 0.0);
    const Axis outward = Axis::linear(plot_.y, low, high, 4, true);
    const Spot center{width / 2, frame_top + 16 + polar_radius};
    const auto at = [&](double degrees, double radius) {
      return Spot{center.x + radius * std::cos(degrees * pi / 180),
                  center.y - radius * std::sin(degrees * pi / 180)};
    };
    for (int degrees = 0; degrees < 360; degrees += 30) {
      line(center, at(degrees, polar_radius));
      const Spot spot = at(degrees, polar_radius + 14 + 7 * std::abs(std::cos(degrees * pi / 180)));
      text({spot.x, spot.y + 4.5}, fmt::format("{}°", degrees), "middle");
    }
    // The rings are read off a scale beside them, where no curve hides it.
    const double scale_x = center.x - polar_radius - 64;
    line({scale_x, center.y}, {scale_x, center.y - polar_radius}, "#646c76");
    for (const auto& [value, label] : outward.ticks) {
      const double radius = polar_radius * outward.fraction(value);
      body_ += fmt::format(R"(<circle cx="{}" cy="{}" r="{:.1f}" fill="none" stroke="#dfe2e6"/>)", center.x,
                           center.y, std::abs(radius));
      line({scale_x - 4, center.y - radius}, {scale_x, center.y - radius}, "#646c76");
      text({scale_x - 8, center.y - radius + 4.5}, label, "end");
    }
    text({scale_x - 8, center.y + 24}, outward.unit, "end");
    add_curves([&](double degrees, double y) {
      return at(degrees, polar_radius * std::max(0.0, outward.fraction(y)));
    });
    return bottom + 44;
  }

  /// With the lines of equal resistance and of equal reactance, over the reference impedance.
  double draw_smith() {
    constexpr double radius = 140;
    const Spot center{width / 2, frame_top + 4 + radius};
    const auto place = [&](double x, double y) { return Spot{center.x + radius * x, center.y - radius * y}; };
    const auto at = [&](Complex impedance, double scale = 1) {
      const Complex reflection = scale * (impedance - 1.0) / (impedance + 1.0);
      return place(reflection.real(), reflection.imag());
    };
    const Spot open = place(1, 0);
    line(at(0), open);
    for (const double value : {0.0, 0.2, 0.5, 1.0, 2.0, 5.0}) {
      const Spot foot = at(value);
      body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="{:.1f}" fill="none" stroke="{}"/>)",
                           (foot.x + open.x) / 2, center.y, (open.x - foot.x) / 2,
                           value == 0 ? "#646c76" : "#dfe2e6");
      text({foot.x + 2, foot.y + 12}, fmt::format("{:g}", value), "start", 10);
      for (const double reactance : value == 0 ? std::vector<double>() : std::vector{value, -value}) {
        const Spot end = at({0, reactance}), label = at({0, reactance}, 1.11);
        body_ += fmt::format(
            R"(<path d="M{0} {1}A{2:.1f} {2:.1f} 0 0 {3} {4:.1f} {5:.1f}" fill="none" stroke="#dfe2e6"/>)",
            open.x, open.y, radius / value, reactance > 0 ? 1 : 0, end.x, end.y);
        text({label.x, label.y + 4}, format_number(reactance, 2) + "j", "middle", 10);
      }
    }
    add_curves(place);
    return bottom + 48;
  }

  double add_legend(double y) {
    double x = width;
    const auto add = [&](const std::string& label, const char* color) {
      const double length = 42 + Canvas::text_width(label, text_size);
      if (x + length > width) {
        x = least_left;
        y += 19;
      }
      line({x, y - 4.5}, {x + 18, y - 4.5}, color, 2.5);
      text({x + 24, y}, label, "start");
      x += length;
    };
    for (std::size_t k = 0; k < curves_.size(); ++k)
      if (!curves_[k].label.empty()) add(curves_[k].label, colors[k]);
    if (!curves_.empty() && !curves_[0].spread.empty())
      add(plot_.x == "unknowns" ? "value ± estimated error" : "mean ± spread over the shapes", "none");
    if (plot_.curves.size() > curves_.size())
      add(fmt::format("and {} more, not shown", plot_.curves.size() - curves_.size()), "none");
    return std::max(y, bottom + 63) + 12;
  }

  const Plot& plot_;
  std::span<const Curve> curves_;
  Bounds range_;
  bool has_line_ = false;
  std::string body_;
};

}  // namespace

bool is_blank(const Plot& plot) { return PlotSheet(plot).is_blank(); }

Image draw_plot(const Plot& plot) {
  const std::string title = listed({QuantityName(plot.y).label, plot.subject}, ": ");
  return {title, PlotSheet(plot).draw(title)};
}

}  // namespace fieldline::draw
