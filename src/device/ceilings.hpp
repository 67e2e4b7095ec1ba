#pragma once

#include "fieldline/base/numbers.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {

/// Bytes read plus bytes written per second by a copy of a buffer much larger than the caches.
[[nodiscard]] double measure_copy_bandwidth(const Device& device);

/// Fused multiply-adds per second, each of which is two floating-point operations.
[[nodiscard]] double measure_multiply_add_rate(const Device& device, Precision precision);

/// The median time of `repeats` calls of `work`, each waited for, after one call that is not timed.
/// `prepare` runs before each, and is not timed either.
[[nodiscard]] double median_seconds(const Device& device, int repeats, const std::function<void()>& work,
                                    const std::function<void()>& prepare = {});

}  // namespace fieldline
