#pragma once

// What an evenly sampled signal tells of its own uncertainty.

#include <span>

namespace fieldline {

/// Of its mean, at 95 % confidence, from the means of consecutive batches.
[[nodiscard]] double error_of_mean(std::span<const double> signal);
/// The range of its second half where it swings back and forth, and otherwise 0.
[[nodiscard]] double swing_of(std::span<const double> signal);

}  // namespace fieldline
