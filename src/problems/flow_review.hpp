#pragma once

#include "fieldline/case/result.hpp"
#include "fieldline/lbm/flow.hpp"
#include "problems/flow_settings.hpp"

namespace fieldline {

/// Warns of what makes the numbers of a finished flow doubtful. Throws RunError for a steady flow that loses
/// its inflow.
void review_flow(const lbm::Flow& flow, const lbm::FlowModel& model, const lbm::FlowPlan& plan,
                 const FlowSettings& settings, Result& result);

}  // namespace fieldline
