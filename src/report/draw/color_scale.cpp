#include "report/draw/color_scale.hpp"

#include "base/units/units.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/vec3.hpp"

namespace fieldline::draw {
namespace {

/// At even steps of viridis (van der Walt and Smith), and of Moreland's map from cool to warm.
using Anchors = std::array<Color, 9>;
constexpr Anchors sequential{{{68, 1, 84},
                              {71, 45, 123},
                              {59, 82, 139},
                              {44, 114, 142},
                              {33, 145, 140},
                              {40, 174, 128},
                              {94, 201, 98},
                              {173, 220, 48},
                              {253, 231, 37}}};
constexpr Anchors diverging{{{59, 76, 192},
                             {98, 130, 234},
                             {141, 176, 254},
                             {184, 208, 249},
                             {221, 221, 221},
                             {245, 196, 173},
                             {244, 154, 123},
                             {222, 96, 77},
                             {180, 4, 38}}};

constexpr double outlying_share = 0.005, least_decibels = 3, most_decibels = 50;

}  // namespace

ColorScale::ColorScale(std::string_view quantity, std::span<const double> values)
    : least(Bounds::infinity), most(-Bounds::infinity) {
  std::vector<double> some;
  const std::size_t stride = (values.size() / 200000 + 1) | 1;
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (!std::isfinite(values[n])) continue;
    least = std::min(least, values[n]);
    most = std::max(most, values[n]);
    if (n % stride == 0) some.push_back(values[n]);
  }
  double low = has_values() ? least : 0, high = has_values() ? most : 0;
  const std::string_view unit = QuantityName(quantity).unit;
  if (!some.empty() && !unit.empty()) {
    const auto ranked = [&](double fraction) {
      const auto place = some.begin() + std::lround(fraction * (count_of(some) - 1));
      std::ranges::nth_element(some, place);
      return *place;
    };
    const double usual_low = ranked(outlying_share), usual_high = ranked(1 - outlying_share),
                 span = usual_high - usual_low;
    if (span > 1e-3 * (high - low) && usual_low - low > span / 2) low = usual_low;
    if (span > 1e-3 * (high - low) && high - usual_high > span / 2) high = usual_high;
  }
  const bool is_level = unit.starts_with("dB"),
             has_both_signs = !is_level && std::min(-low, high) > 0.25 * std::max(-low, high);
  if (is_level) {
    low = std::max(low, high - most_decibels);
    const double lack = std::max(0.0, least_decibels - (high - low));
    low -= lack / 2;
    high += lack / 2;
  } else if (has_both_signs) {
    low = -(high = std::max(-low, high));
  } else if (!QuantityName(quantity).has_free_zero()) {
    low = std::min(low, 0.0);
    high = std::max(high, 0.0);
  }
  axis = Axis::linear(quantity, low, high, 7);

  const Anchors& anchors = has_both_signs ? diverging : sequential;
  for (int n = 0; n < count_of(colors_); ++n) {
    const double place = n * (count_of(anchors) - 1.0) / (count_of(colors_) - 1);
    const int below = std::min(static_cast<int>(place), count_of(anchors) - 2);
    colors_[n] = mix(anchors[below], anchors[below + 1], place - below);
  }
}

Color ColorScale::operator()(double value) const {
  if (!std::isfinite(value)) return solid_grey;
  return colors_[static_cast<int>(std::clamp(256 * (value - axis.low) / (axis.high - axis.low), 0.0, 255.0))];
}

}  // namespace fieldline::draw
