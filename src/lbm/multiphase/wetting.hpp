#pragma once

#include "fieldline/lbm/domain.hpp"

namespace fieldline::lbm {

/// For each cell of a row: the true area of its walls, each times its patch's entry of `cosines`, over the
/// area that its blocked links stand for. So a staircase has the surface energy of the smooth wall.
void find_wetting(const Domain& domain, std::span<const double> cosines, int row, std::span<double> wetting);

}  // namespace fieldline::lbm
