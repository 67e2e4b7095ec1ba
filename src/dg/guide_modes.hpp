#pragma once

#include "dg/cross_section.hpp"
#include "fieldline/dg/port.hpp"

namespace fieldline::dg {

/// The modes of a cross-section at each of some descending frequencies, as Port describes them. Each goes on
/// smoothly from the one at the frequency before.
[[nodiscard]] std::vector<std::vector<GuideMode>> solve_guide(const Model& model,
                                                              std::span<const SidePoint> points, int order,
                                                              std::span<const double> frequencies,
                                                              int least_modes, std::optional<Vec3> axis);

}  // namespace fieldline::dg
