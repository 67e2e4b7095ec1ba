#include "problems/free_surface/wave_statistics.hpp"

#include "base/spectrum.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// In samples. The level must leave a band around the mean between two, so that noise makes none.
std::vector<double> find_rises(std::span<const double> elevation, double band) {
  std::vector<double> rises;
  bool was_low = false;
  for (int n = 1; n < count_of(elevation); ++n) {
    was_low = was_low || elevation[n - 1] < -band;
    if (!was_low || elevation[n] < 0) continue;
    rises.push_back(n - elevation[n] / (elevation[n] - elevation[n - 1]));
    was_low = false;
  }
  return rises;
}

/// Welch's mean over Hann windows of `length` samples, which overlap by half.
std::vector<double> power_of(std::span<const double> elevation, std::size_t length, std::size_t padded) {
  std::vector<double> power(padded / 2);
  const std::size_t windows = 2 * elevation.size() / length - 1;
  for (std::size_t window = 0; window < windows; ++window) {
    std::vector<double> part(length);
    for (std::size_t n = 0; n < length; ++n)
      part[n] = elevation[window * length / 2 + n] *
                std::pow(std::sin(pi * static_cast<double>(n) / static_cast<double>(length)), 2);
    const std::vector<Complex> sums = fourier_transform(std::move(part), padded);
    for (std::size_t k = 0; k < power.size(); ++k)
      power[k] += 16 * std::norm(sums[k]) / static_cast<double>(3 * length * windows);
  }
  return power;
}

}  // namespace

WaveStatistics::WaveStatistics(const TimeSeries::Signal& level) {
  if (level.values.size() < 8) return;
  const double mean = mean_of(level.values);
  const std::vector<double> elevation = transformed(level.values, [&](double value) { return value - mean; });
  const double deviation =
      std::sqrt(mean_of(transformed(elevation, [](double value) { return value * value; })));
  const std::vector<double> rises = find_rises(elevation, deviation / 5);
  if (rises.size() < 2) return;
  count = count_of(rises) - 1;
  height = 0;
  for (int n = 0; n < count; ++n) {
    const auto [trough, crest] = std::minmax_element(elevation.begin() + std::lround(rises[n]),
                                                     elevation.begin() + std::lround(rises[n + 1]) + 1);
    height += (*crest - *trough) / count;
  }
  const double samples = (rises.back() - rises.front()) / count;
  period = samples * level.interval;
  significant_height = 4 * deviation;

  const std::size_t length = std::min(elevation.size(), static_cast<std::size_t>(16 * samples)),
                    padded = std::bit_ceil(8 * length);
  const std::vector<double> power = power_of(elevation, length, padded);
  const auto peak =
      static_cast<std::size_t>(std::max_element(power.begin() + 1, power.end()) - power.begin());
  const double hertz = 1 / (static_cast<double>(padded) * level.interval);
  peak_period = 1 / (static_cast<double>(peak) * hertz);
  for (std::size_t k = 0; k < std::min(4 * peak, power.size()); k += 2)
    spectrum.add(static_cast<double>(k) * hertz, power[k] * level.interval);
}

}  // namespace fieldline
