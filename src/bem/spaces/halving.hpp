#pragma once

#include <span>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline::bem {

struct Ball {
  Vec3 center;
  double radius = 0;
};

/// The indices of the balls whose radius is not negative.
[[nodiscard]] std::vector<int> present_balls(std::span<const Ball> balls);

/// Orders `items` so that neighbours stand together. `starts` divides them into runs; the first half of the
/// runs, rounded down, is cut from the others across the direction in which the centres spread most, and so
/// on. Cuts along the axes would leave slivers of the faces that lie in their plane.
void order_by_halving(std::span<int> items, std::span<const int> starts, std::span<const Ball> balls);

}  // namespace fieldline::bem
