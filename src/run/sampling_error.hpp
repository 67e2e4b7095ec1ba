#pragma once

// What an evenly sampled signal tells of its own uncertainty.

#include <span>

namespace fieldline {

/// Of its mean, at 95 % confidence, from the means of consecutive batches.
[[nodiscard]] double error_of_mean(std::span<const double> signal, std::size_t batches = 5);
/// How far its mean, or its mean distance from that, lies from where it tends. It is 0 unless a trend stands
/// out from the scatter by so many standard deviations.
[[nodiscard]] double drift_of(std::span<const double> signal, double significance);
/// Its scatter in the last third, where that grows from third to third as an instability does, and otherwise
/// 0.
[[nodiscard]] double growth_of(std::span<const double> signal);
/// The root of its mean square, with the sign of its mean.
[[nodiscard]] double magnitude_of(std::span<const double> signal);
/// The range of its second half where it swings back and forth, and otherwise 0.
[[nodiscard]] double swing_of(std::span<const double> signal);
/// Of the size of a quantity. One that swings by more has no instant worth knowing.
inline constexpr double chaotic_swing = 0.05;

}  // namespace fieldline
