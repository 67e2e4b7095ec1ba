#include "run/sampling_error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fieldline {
namespace {

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace

double error_of_mean(std::span<const double> signal) {
  constexpr std::size_t batches = 5;
  constexpr double student = 2.78;
  if (signal.size() < batches) return NAN;
  const double mean = mean_of(signal);
  double squares = 0;
  for (std::size_t n = 0; n < batches; ++n) {
    const std::size_t first = n * signal.size() / batches, end = (n + 1) * signal.size() / batches;
    squares += std::pow(mean_of(signal.subspan(first, end - first)) - mean, 2);
  }
  return student * std::sqrt(squares / (batches * (batches - 1)));
}

double swing_of(std::span<const double> signal) {
  if (signal.size() < 8) return 0;
  // About the line between the means of its halves, so that a drift is no swing.
  const std::size_t half = signal.size() / 2;
  const double early = mean_of(signal.first(half)),
               slope = (mean_of(signal.last(half)) - early) / static_cast<double>(signal.size() - half);
  const auto deviation = [&](std::size_t n) {
    return signal[n] - early - slope * (static_cast<double>(n) - static_cast<double>(half) / 2);
  };
  double low = 0, high = 0;
  for (std::size_t n = half; n < signal.size(); ++n) {
    low = std::min(low, deviation(n));
    high = std::max(high, deviation(n));
  }
  int turns = 0, side = 0;
  for (std::size_t n = 0; n < signal.size(); ++n)
    if (const int now = deviation(n) > 0 ? 1 : -1; std::abs(deviation(n)) > (high - low) / 8 && now != side) {
      side = now;
      ++turns;
    }
  return turns > 4 ? high - low : 0;
}

}  // namespace fieldline
