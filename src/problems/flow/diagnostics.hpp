#pragma once

#include "fieldline/case/result.hpp"
#include "fieldline/lbm/flow.hpp"
#include "problems/flow/settings.hpp"

namespace fieldline {

/// Warns of a finished flow whose openings do not balance. Throws RunError for a steady flow that loses
/// its inflow.
void diagnose_balance(const lbm::Flow& flow, const lbm::FlowModel& model, const lbm::FlowPlan& plan,
                      bool is_steady, Result& result);
/// What holds at any step, and reads nothing from the device.
void diagnose_method(const lbm::Flow& flow, const FlowSettings& settings, Result& result);
/// What is known before the run.
[[nodiscard]] Warnings diagnose_plan(const lbm::FlowModel& model, const lbm::FlowPlan& plan,
                                     const FlowSettings& settings);

// The parts of that which two phases share.

void diagnose_mach(double peak, std::string_view remedy, Result& result);
void diagnose_ramp(const lbm::FlowPlan& plan, const FlowRun& settings, Warnings& warnings);

}  // namespace fieldline
