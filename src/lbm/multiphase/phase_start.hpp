#pragma once

// The start of two phases.

#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

/// `set_cells`, but the phases of a free energy begin with what the curvature of their interfaces dissolves
/// in them. Otherwise that would come out of the drops.
void start_saturated(PhaseSolver& solver, const Mixture& mixture,
                     const Solver::OfCell<PhaseSolver::Start>& start);

}  // namespace fieldline::lbm
