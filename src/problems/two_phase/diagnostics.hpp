#pragma once

// The limits of the models of two phases.

#include "problems/flow/run.hpp"
#include "problems/two_phase/output.hpp"

namespace fieldline {

/// Before the run: refuses what the model cannot hold, and warns of what it holds badly.
void review_plan(const Section& root, const PhaseSetup& setup, const FlowRun& settings,
                 const lbm::PhasePlan& plan, Warnings& warnings);

/// After it.
void review_run(const lbm::PhaseFlow& flow, const PhaseRecorder& recorder, const PhaseSetup& setup,
                const FlowRun& settings, const lbm::PhasePlan& plan, Result& result);

}  // namespace fieldline
