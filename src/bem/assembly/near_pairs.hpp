#pragma once

#include "bem/assembly/accuracy.hpp"
#include "bem/spaces/layout.hpp"

namespace fieldline::bem {

/// For each trial position, the ascending test positions with which the far rule does not suffice. With
/// `is_upper` the layouts are the same, and only test positions up to the trial's own are listed.
[[nodiscard]] Host::IndexLists find_near_pairs(const Device& device, const Layout& test, const Layout& trial,
                                               const Accuracy::Reach& reach, bool is_upper);

}  // namespace fieldline::bem
