#include "base/ring_down.hpp"

#include "base/lapack.hpp"
#include "base/least_squares.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// The sums of products of the signals' runs of `length` samples, over all shifts, as a square matrix.
std::vector<double> correlations(std::span<const std::vector<double>> signals, int length, int shifts) {
  std::vector<double> sums(static_cast<std::size_t>(length) * length);
  for (const std::vector<double>& signal : signals)
    for (int a = 0; a < length; ++a)
      for (int b = 0; b <= a; ++b)
        sums[b * length + a] = sums[a * length + b] +=
            std::inner_product(&signal[a], &signal[a] + shifts, &signal[b], 0.0);
  return sums;
}

/// Capon's filter: of all that pass the mode unchanged, the one whose output differs least from it.
ModeFilter filter_for(std::span<const std::vector<double>> signals, std::span<const double> sums, int length,
                      int shifts, Complex ratio) {
  constexpr double restraint = 1e-13;
  std::vector<Complex> powers{1};
  while (count_of(powers) < std::max(length, shifts)) powers.push_back(powers.back() * ratio);
  double size = 0, trace = 0;
  for (int shift = 0; shift < shifts; ++shift) size += std::norm(powers[shift]);
  std::vector<Complex> matrix(sums.begin(), sums.end());
  const std::vector<std::vector<Complex>> shares =
      transformed(signals, [&](const std::vector<double>& signal) {
        std::vector<Complex> share(length);
        for (int a = 0; a < length; ++a)
          for (int shift = 0; shift < shifts; ++shift)
            share[a] += std::conj(powers[shift]) * (signal[a + shift] / std::sqrt(size));
        for (int a = 0; a < length; ++a)
          for (int b = 0; b < length; ++b) matrix[b * length + a] -= std::conj(share[a]) * share[b];
        return share;
      });
  for (int a = 0; a < length; ++a) trace += sums[a * length + a];
  for (int a = 0; a < length; ++a) matrix[a * length + a] += restraint * trace / length;
  ModeFilter filter{
      transformed(std::span(powers).first(length), [](Complex power) { return std::conj(power); }), INFINITY};
  const lapack_int one = 1;
  lapack_int info = 0;
  matrix.resize(matrix.size() + 2 * filter.weights.size());  // OpenBLAS 0.3.21 reads past the end
  LAPACK_zposv("L", &length, &one, matrix.data(), &length, filter.weights.data(), &length, &info);
  if (info != 0) return filter;
  const auto applied = [&](std::span<const Complex> samples) {
    return std::inner_product(filter.weights.begin(), filter.weights.end(), samples.begin(), Complex());
  };
  const Complex gain = applied(powers);
  for (Complex& weight : filter.weights) weight /= gain;
  double passed = 0;
  for (const std::vector<Complex>& share : shares) passed += std::norm(applied(share));
  filter.leak = 1 / std::sqrt(std::abs(gain) * passed);
  return filter;
}

}  // namespace

std::vector<double> fit_predictor(std::span<const std::vector<double>> signals, int count, int order,
                                  double noise) {
  constexpr int most_rows = 3000;
  const int stride = pieces((count - order) * count_of(signals), std::max(most_rows, 8 * order));
  std::vector<std::vector<double>> columns(order);
  std::vector<double> right;
  for (int turn = 0; const std::vector<double>& signal : signals)
    for (int age = turn++ % stride; age < count - order; age += stride) {
      const int last = count_of(signal) - 1 - age;
      right.push_back(signal[last]);
      for (int k = 0; k < order; ++k) columns[k].push_back(signal[last - 1 - k]);
    }
  return least_squares(columns, right, noise);
}

std::vector<Complex> tail_weights(std::span<const double> predictor, Complex turn) {
  std::vector<Complex> weights(predictor.size());
  Complex sum = 0;
  for (int k = count_of(predictor) - 1; k >= 0; --k) weights[k] = sum = turn * (sum + predictor[k]);
  for (Complex& weight : weights) weight /= 1.0 - sum;
  return weights;
}

std::vector<ModeFilter> mode_filters(std::span<const std::vector<double>> signals, double interval,
                                     std::span<const Resonance> modes, double tolerance) {
  constexpr int longest = 220, most_shifts = 300;
  const int samples = count_of(signals[0]);
  std::vector<ModeFilter> filters(modes.size(), {{1}, INFINITY});
  std::vector<int> open = indices(count_of(modes));
  for (int length = 6; !open.empty() && length <= std::min(longest, 3 * samples / 4); length += length / 2) {
    const int shifts = std::min(samples - length + 1, most_shifts);
    const std::vector<double> sums = correlations(signals, length, shifts);
    std::erase_if(open, [&](int k) {
      const Complex exponent(-modes[k].decay_rate, 2 * pi * modes[k].frequency);
      ModeFilter filter = filter_for(signals, sums, length, shifts, std::exp(exponent * interval));
      // The parts of a degenerate mode drift apart, which no longer filter mends.
      if (filter.leak < 0.8 * filters[k].leak) filters[k] = std::move(filter);
      return filters[k].leak < tolerance;
    });
  }
  return filters;
}

}  // namespace fieldline
