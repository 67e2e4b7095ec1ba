#pragma once

// The plans and totals of a lattice, for checkpoints.

#include "fieldline/base/packer.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

void pack(Packer& packer, Totals& totals);
void pack(Packer& packer, PhaseTotals& totals);
/// Without the scheme, which a run may change.
void pack(Packer& packer, FlowPlan& plan);
/// Without the carrier, which follows from the case, but for its density and its forces.
void pack(Packer& packer, PhasePlan& plan);

}  // namespace fieldline::lbm
