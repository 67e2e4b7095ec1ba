#include "base/spectrum.hpp"

#include <bit>
#include <unsupported/Eigen/FFT>

namespace fieldline {

std::vector<Complex> fourier_transform(std::vector<double> samples, std::size_t size) {
  samples.resize(size);
  std::vector<Complex> spectrum;
  Eigen::FFT<double>().fwd(spectrum, samples);
  return spectrum;
}

std::optional<Tone> dominant_tone(std::span<const double> samples) {
  const int count = count_of(samples);
  if (count < 8) return std::nullopt;
  const auto window = [&](int n) { return 1 - std::cos(2 * pi * (n + 0.5) / count); };
  double mean = 0;
  for (int n = 0; n < count; ++n) mean += window(n) * samples[n] / count;
  std::vector<double> padded(4 * std::bit_ceil(samples.size()));
  for (int n = 0; n < count; ++n) padded[n] = window(n) * (samples[n] - mean);
  const std::vector<Complex> spectrum = fourier_transform(padded, padded.size());

  const auto peak = std::max_element(spectrum.begin() + 1, spectrum.begin() + count_of(padded) / 2,
                                     [](Complex a, Complex b) { return std::norm(a) < std::norm(b); });
  // The top of a parabola through the logarithms of three bins.
  const double below = std::log(std::abs(peak[-1] / *peak)), above = std::log(std::abs(peak[1] / *peak));
  const double bin = static_cast<double>(peak - spectrum.begin()) + (below - above) / (2 * (below + above));
  const Tone tone{bin / count_of(padded), 2 * std::abs(*peak) / count};
  return tone.frequency * count >= 3 ? std::optional(tone) : std::nullopt;
}

}  // namespace fieldline
