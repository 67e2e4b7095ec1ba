#pragma once

// What the problems share of being stepped by a caller.

#include "problems/live_simulation.hpp"

namespace fieldline {

/// For `LiveRun::advance` with a fixed step. It ends at the next multiple of `stride` at the latest, and
/// lasts well under a second for so many unknowns.
[[nodiscard]] inline int steps_to_take(const LiveRun& run, std::int64_t most_steps, double goal, int stride,
                                       double unknowns, const DeviceInfo& device) {
  const double brief = std::max(1.0, (device.is_gpu ? 1e10 : 3e8) / unknowns);
  return static_cast<int>(
      std::min({static_cast<double>(std::min(most_steps, stride - run.steps() % stride)), brief,
                std::max(0.0, std::round((goal - run.time()) / run.time_step()))}));
}

inline void append_vector(std::vector<double>& numbers, Vec3 vector, int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis) numbers.push_back(vector[axis]);
}

/// Of an array of such vectors.
[[nodiscard]] inline Vec3 vector_at(std::span<const double> numbers, std::size_t index, int dimensions) {
  Vec3 vector;
  for (int axis = 0; axis < dimensions; ++axis) vector[axis] = numbers[index * dimensions + axis];
  return vector;
}

}  // namespace fieldline
