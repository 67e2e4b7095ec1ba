#pragma once

// Slip faces that bound a stream past bodies stand for open space or for a tunnel, and would trap the sound
// of the lattice. So they yield to changes that are as quick as its lowest tone between them, and to no
// slower ones.

#include "fieldline/lbm/flow_model.hpp"

namespace fieldline::lbm {

/// As `FlowPlan::far_sides`. They are at least the model's length away from each body, and on the coarsest
/// level.
[[nodiscard]] int find_far_sides(const FlowModel& model);
/// Per step, the rate at which they recover. That damps the tone about critically.
[[nodiscard]] double recovery_rate(const VoxelGrid& grid, int far_sides);

}  // namespace fieldline::lbm
