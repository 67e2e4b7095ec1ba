#pragma once

// Small runs on the host that tell before a flow what its mixture does.

#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

/// The highest speed around a drop at rest, with a radius of 12 cells, or at a meniscus with this cosine of
/// the contact angle. NaN where it diverges.
[[nodiscard]] double find_spurious_speed(const Mixture& mixture, double cosine);

/// `set_cells`, but the phases of a free energy begin with what the curvature of their interfaces dissolves
/// in them. Otherwise that would come out of the drops.
void start_saturated(PhaseSolver& solver, const Mixture& mixture,
                     const Solver::OfCell<PhaseSolver::Start>& start);

}  // namespace fieldline::lbm
