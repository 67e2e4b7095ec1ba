#pragma once

// The start of two phases.

#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

/// On the lattice, of a crossing where one is given.
using PressureAt = std::function<std::optional<double>(const Crossing&)>;

/// `set_cells`, but the phases of a free energy begin with what the curvature of their interfaces dissolves
/// in them. Otherwise that would come out of the drops.
///
/// A phase field begins with the pressure of an incompressible flow in place of that of `start`, so that no
/// sound rings. `force` is that of the fluid lattice. Returns the level that it has taken off, to leave about
/// none in the lighter phase; the boundaries must follow that.
double start_in_balance(PhaseSolver& solver, const Mixture& mixture,
                        const Solver::OfCell<PhaseSolver::Start>& start, Vec3 force = {},
                        const PressureAt& pressure_at = {});

}  // namespace fieldline::lbm
