#pragma once

#include "bem/accuracy.hpp"
#include "bem/layout.hpp"

namespace fieldline::bem {

/// For each trial position, the ascending test positions with which `far_rule` does not suffice. With `is_upper`
/// the layouts are the same, and only test positions up to the trial's own are listed.
[[nodiscard]] Lists find_near_pairs(const Layout& test, const Layout& trial, const Accuracy& accuracy, int far_rule, bool is_upper);

}  // namespace fieldline::bem
