#pragma once

// The limits of the models of two phases.

#include "fieldline/case/result.hpp"
#include "fieldline/lbm/phase_flow.hpp"
#include "problems/flow/run.hpp"
#include "problems/two_phase/setup.hpp"

namespace fieldline {

/// Before the run: refuses what the model cannot hold, and warns of what it holds badly.
void diagnose_plan(const Section& root, const PhaseSetup& setup, const FlowRun& settings,
                   const lbm::PhasePlan& plan, Warnings& warnings);

/// At any step.
void diagnose_speed(const lbm::PhaseFlow& flow, const PhaseSetup& setup, const FlowRun& settings,
                    Result& result);

/// After it. `fluxes` are those of the inlets and outlets.
void diagnose_run(const lbm::PhaseFlow& flow, std::array<double, 2> first_volumes,
                  std::span<const lbm::PhasePatchFlux> fluxes, const PhaseSetup& setup,
                  const lbm::PhasePlan& plan, Result& result);

}  // namespace fieldline
