#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace fieldline {

/// Solvers count their steps in 32 bits.
inline constexpr std::int64_t most_steps = 2000000000;

/// A place in a run: a step or a time, whichever comes first. By default it never comes.
struct Moment {
  std::int64_t step = std::numeric_limits<std::int64_t>::max();
  double time = std::numeric_limits<double>::infinity();  ///< in seconds

  /// Times that differ only by rounding are the same.
  [[nodiscard]] bool has_reached(Moment other) const {
    return step >= other.step || time >= other.time * (1 - 1e-12);
  }
  /// The step that is nearest to a time, where all are equally long.
  [[nodiscard]] static Moment nearest(double time, double time_step) {
    return {std::llround(std::min(2.0 * most_steps, time / time_step))};
  }
};

[[nodiscard]] inline Moment earlier(Moment a, Moment b) {
  return {std::min(a.step, b.step), std::min(a.time, b.time)};
}

}  // namespace fieldline
