#include "report/draw/color_scale.hpp"

#include "base/units/units.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/vec3.hpp"

namespace fieldline::draw {
namespace {

/// At even steps of viridis (van der Walt and Smith), and of Moreland's map from cool to warm.
using Anchors = std::array<std::uint32_t, 9>;
constexpr Anchors sequential{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                             0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr Anchors diverging{0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd,
                            0xf5c4ad, 0xf49a7b, 0xde604d, 0xb40426};

Color color_of(std::uint32_t rgb) {
  return {static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8),
          static_cast<std::uint8_t>(rgb)};
}

constexpr double outlying_fraction = 0.005, least_decibels = 3, most_decibels = 50;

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
    const double usual_low = ranked(outlying_fraction), usual_high = ranked(1 - outlying_fraction),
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
    high = std::max(-low, high);
    low = -high;
  } else if (!QuantityName(quantity).has_free_zero()) {
    low = std::min(low, 0.0);
    high = std::max(high, 0.0);
  }
  axis = Axis::linear(quantity, low, high, 7);

  const Anchors& anchors = has_both_signs ? diverging : sequential;
  for (int n = 0; n < count_of(colors_); ++n) {
    const double place = n * (count_of(anchors) - 1.0) / (count_of(colors_) - 1);
    const int below = std::min(static_cast<int>(place), count_of(anchors) - 2);
    colors_[n] = mix(color_of(anchors[below]), color_of(anchors[below + 1]), place - below);
  }
}

Color ColorScale::operator()(double value) const {
  if (!std::isfinite(value)) return solid_grey;
  return colors_[static_cast<int>(std::clamp(256 * (value - axis.low) / (axis.high - axis.low), 0.0, 255.0))];
}

}  // namespace fieldline::draw
