#pragma once

// Small runs on the host that tell before a flow what its mixture does.

#include "fieldline/lbm/mixture.hpp"

namespace fieldline::lbm {

/// The highest speed around a drop at rest, with a radius of 12 cells, or at a meniscus with this cosine of
/// the contact angle. NaN where it diverges.
[[nodiscard]] double find_spurious_speed(const Mixture& mixture, double cosine);

}  // namespace fieldline::lbm
