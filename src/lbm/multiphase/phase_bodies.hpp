#pragma once

#include "fieldline/lbm/phase_flow.hpp"

namespace fieldline::lbm {

/// As `PhaseFlow::find_bodies`, in cells and steps from the corner of the grid. With `is_diffuse`, a body
/// also has the parts of the cells around it.
[[nodiscard]] std::array<std::vector<PhaseBody>, 2> find_bodies(const PhaseSolver& solver, bool is_diffuse);

/// Of a weight in the fluid cells, likewise. Along a periodic axis it is the mean of the angles.
[[nodiscard]] Vec3 find_center(const Voxels& fluid, const std::function<double(const Index3&)>& weight);

}  // namespace fieldline::lbm
