#pragma once

#include "bem/assembly/accuracy.hpp"
#include "bem/spaces/layout.hpp"

namespace fieldline::bem {

/// For each trial position, the ascending test positions with which the far rule does not suffice.
struct NearPairs {
  Buffer<int> starts, tests;

  [[nodiscard]] int count() const { return count_of(tests); }
};

/// With `is_upper` the layouts are the same, and only test positions up to the trial's own are listed.
[[nodiscard]] NearPairs find_near_pairs(const Device& device, const Layout& test, const Layout& trial,
                                        const Accuracy::Reach& reach, bool is_upper);

}  // namespace fieldline::bem
