#pragma once

// Sums, extremes and running sums of a buffer. `T` is std::int32_t, std::int64_t, float or double. The order
// of the additions depends only on the back end and the length, so results repeat to the last bit.

#include "fieldline/device/either_precision.hpp"

namespace fieldline {

enum class Reduction { sum, minimum, maximum };

/// Keeps its kernels and its work space for many calls.
template <class T>
class Scanner {
 public:
  explicit Scanner(const Device& device);

  /// Of the first `count` values. That of none is 0, or the far end of the range of `T`. A NaN is passed on.
  [[nodiscard]] T reduce(const Buffer<T>& values, std::size_t count, Reduction reduction) const;
  /// Queues `sums[i] = values[0] + ... + values[i - 1]` for each i below `count`. The two may be one buffer.
  void scan(const Buffer<T>& values, std::size_t count, const Buffer<T>& sums) const;

 private:
  KernelSet kernels_;
  Buffer<T> partials_;
};

template <class T>
[[nodiscard]] T reduce(const Device& device, const Buffer<T>& values, Reduction reduction = Reduction::sum) {
  return Scanner<T>(device).reduce(values, values.size(), reduction);
}

/// The sum of the values before each one.
template <class T>
[[nodiscard]] Buffer<T> exclusive_scan(const Device& device, const Buffer<T>& values) {
  Buffer<T> sums = device.allocate<T>(values.size());
  Scanner<T>(device).scan(values, values.size(), sums);
  return sums;
}

}  // namespace fieldline
