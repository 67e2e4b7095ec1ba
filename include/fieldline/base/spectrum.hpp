#pragma once

#include <optional>
#include <span>

namespace fieldline {

struct Tone {
  double frequency, amplitude;
};

/// The strongest tone of evenly spaced samples, with its frequency in cycles per sample. There is none where
/// fewer than three of its periods fit.
[[nodiscard]] std::optional<Tone> dominant_tone(std::span<const double> samples);

}  // namespace fieldline
