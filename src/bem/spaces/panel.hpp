#pragma once

#include "fieldline/base/numbers.hpp"
#include "fieldline/geometry/triangle.hpp"

namespace fieldline::bem {

using Strengths = std::array<Complex, 2>;  ///< of the single and the double layer

/// A triangle with linear densities, in local coordinates. They are scaled so that the kernels need no
/// further factor.
struct Panel {
  Corners corners;
  Vec3 normal;
  std::array<Strengths, 3> strengths{};

  [[nodiscard]] Strengths at(const Barycentric& place) const {
    Strengths sum{};
    for (int corner = 0; corner < 3; ++corner)
      for (int layer = 0; layer < 2; ++layer) sum[layer] += place[corner] * strengths[corner][layer];
    return sum;
  }
};

}  // namespace fieldline::bem
