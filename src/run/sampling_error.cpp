#include "run/sampling_error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "fieldline/base/lists.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {
namespace {

std::vector<double> batch_means(std::span<const double> signal, std::size_t batches) {
  std::vector<double> means;
  for (std::size_t n = 0; n < batches; ++n) {
    const std::size_t first = n * signal.size() / batches, end = (n + 1) * signal.size() / batches;
    means.push_back(mean_of(signal.subspan(first, end - first)));
  }
  return means;
}

std::vector<double> distances_from_mean(std::span<const double> signal) {
  std::vector<double> distances(signal.size());
  std::ranges::transform(signal, distances.begin(),
                         [mean = mean_of(signal)](double value) { return std::abs(value - mean); });
  return distances;
}

/// With Hann's window, so that what is left of a period does not count.
double tapered_mean(std::span<const double> signal) {
  double sum = 0;
  const auto count = static_cast<double>(signal.size());
  for (double place = 0.5; const double value : signal)
    sum += (1 - std::cos(2 * pi * place++ / count)) * value;
  return sum / count;
}

/// It compares thirds. Their scatter follows from four batches in each of the last two, less any line through
/// those.
double drift_of_mean(std::span<const double> signal, double significance) {
  constexpr double slowest_decay = 0.95;  // from one third to the next
  const std::vector<double> means = batch_means(signal, 12);
  double squares = 0;
  for (std::size_t n = 5; n < 11; ++n) squares += std::pow(means[n - 1] - 2 * means[n] + means[n + 1], 2);
  const double least_trend = significance * std::sqrt(squares / 48);
  const std::size_t third = signal.size() / 3;
  const double first = tapered_mean(signal.first(third)), second = tapered_mean(signal.subspan(third, third)),
               last = tapered_mean(signal.last(third)), early = second - first, late = last - second;
  if (std::abs(last - first) <= least_trend) return 0;
  const double ratio =
      early * late > 0 && std::abs(late) > least_trend ? std::min(late / early, slowest_decay) : 0;
  return std::abs(last + late * ratio / (1 - ratio) - (first + second + last) / 3);
}

}  // namespace

double error_of_mean(std::span<const double> signal, std::size_t batches) {
  if (signal.size() < batches) return NAN;
  const auto freedom = static_cast<double>(batches - 1);
  const double mean = mean_of(signal), student = 1.96 + 2.37 / freedom + 3.6 / (freedom * freedom);
  double squares = 0;
  for (const double own : batch_means(signal, batches)) squares += std::pow(own - mean, 2);
  return student * std::sqrt(squares / (freedom * (freedom + 1)));
}

double drift_of(std::span<const double> signal, double significance) {
  if (signal.size() < 12) return NAN;
  return std::max(drift_of_mean(signal, significance),
                  drift_of_mean(distances_from_mean(signal), significance));
}

double growth_of(std::span<const double> signal) {
  constexpr double least_factor = 1.5;
  double last = 0;
  for (std::size_t n = 0, third = signal.size() / 3; n < 3 && third > 0; ++n) {
    const double scatter = mean_of(distances_from_mean(signal.subspan(n * third, third)));
    if (!(scatter > least_factor * last)) return 0;
    last = scatter;
  }
  return last;
}

double magnitude_of(std::span<const double> signal) {
  const double squares = std::inner_product(signal.begin(), signal.end(), signal.begin(), 0.0);
  return std::copysign(std::sqrt(squares / static_cast<double>(signal.size())), mean_of(signal));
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
