#include "report/draw/axis.hpp"

#include <algorithm>
#include <cmath>

#include "base/units/units.hpp"
#include "report/draw/canvas.hpp"

namespace fieldline::draw {

double round_step(double least) {
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5})
    if (factor * decade >= least * (1 - 1e-9)) return factor * decade;
  return 10 * decade;
}

Axis Axis::linear(std::string_view quantity, double low, double high, double count, bool is_widened,
                  double size) {
  const QuantityName name(quantity);
  // What is constant but for rounding must not fill the axis.
  const double least_fraction = name.has_free_zero() ? 1e-10 : 1e-6;
  if (const double level = std::max(-low, high); high - low <= least_fraction * level || level < 1e-200) {
    high += level < 1e-200 ? 1 : 0.05 * level;
    low -= 0.05 * level;
  }
  const double step = round_step((high - low) / count);
  if (is_widened) {
    low = step * std::floor(low / step + 0.01);
    high = step * std::ceil(high / step - 0.01);
  }
  const ScaledUnit unit(name.unit, size > 0 ? size : std::max(-low, high));
  Axis axis{low, high, false, name.label, unit.text, unit.factor};
  for (auto n = std::llround(std::ceil(low / step - 1e-6)); n <= std::llround(std::floor(high / step + 1e-6));
       ++n) {
    const double value = static_cast<double>(n) * step;
    axis.ticks.push_back({value, format_number(value / unit.factor, 12)});
  }
  return axis;
}

Axis Axis::logarithmic(std::string_view quantity, double low, double high) {
  const double decades = std::log10(high / low);
  const QuantityName name(quantity);
  const ScaledUnit unit(name.unit, decades < 3 && !name.unit.empty() ? high : 1);
  Axis axis{low, high, true, name.label, unit.text, unit.factor};
  const int stride = 1 + static_cast<int>(decades / 8);
  for (int decade = static_cast<int>(std::floor(std::log10(low))); decade <= std::log10(high) + 1e-9;
       ++decade)
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10.0, decade);
      if (value < low * (1 - 1e-9) || value > high * (1 + 1e-9) || decade % stride != 0 ||
          (factor > 1 && decades >= 3))
        continue;
      axis.ticks.push_back(
          {value, decades >= 3 ? format_power_of_ten(decade) : format_number(value / unit.factor)});
    }
  return axis;
}

double Axis::label_width(double text_size) const {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, Canvas::text_width(tick.label, text_size));
  return width;
}

void Axis::thin_ticks(double length, double text_size) {
  while (ticks.size() > 1 && length * (fraction(ticks[1].value) - fraction(ticks[0].value)) <
                                 label_width(text_size) + text_size / 2)
    for (std::size_t n = 1; n < ticks.size(); ++n) ticks.erase(ticks.begin() + static_cast<int>(n));
}

double Axis::fraction(double value) const {
  return is_logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

}  // namespace fieldline::draw
