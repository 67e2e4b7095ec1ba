#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// The sums of samples[n] exp(-2 pi i k n / size) for each k below `size`, which is at least their number.
[[nodiscard]] std::vector<Complex> fourier_transform(std::vector<double> samples, std::size_t size);

struct Tone {
  double frequency, amplitude;
};

/// The strongest tone of evenly spaced samples, with its frequency in cycles per sample. There is none where
/// fewer than three of its periods fit.
[[nodiscard]] std::optional<Tone> dominant_tone(std::span<const double> samples);

}  // namespace fieldline
