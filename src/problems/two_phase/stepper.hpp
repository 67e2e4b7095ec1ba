#pragma once

// Two phases as the time loop sees them.

#include "case/point_sets.hpp"
#include "fieldline/lbm/phase_flow.hpp"
#include "problems/flow/run.hpp"
#include "problems/two_phase/setup.hpp"
#include "run/stepper.hpp"

namespace fieldline {

/// All must outlive it.
[[nodiscard]] std::unique_ptr<Stepper> start_two_phase(const Device& device, const PhaseSetup& setup,
                                                       const FlowRun& settings, const lbm::PhasePlan& plan,
                                                       const FlowSetup& surfaces,
                                                       const std::vector<PointSet>& probes);

}  // namespace fieldline
