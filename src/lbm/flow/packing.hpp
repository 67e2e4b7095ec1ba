#pragma once

// The plans and totals of a lattice, for checkpoints.

#include "base/packer.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

void serialize(Members& members, Totals& totals);
void serialize(Members& members, PhaseTotals& totals);
/// Without the scheme, which a run may change.
void serialize(Members& members, FlowPlan& plan);
/// Without the carrier, which follows from the case, but for its density and its forces.
void serialize(Members& members, PhasePlan& plan);

}  // namespace fieldline::lbm
