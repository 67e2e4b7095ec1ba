#include "problems/two_phase_review.hpp"
namespace fieldline {
void review_plan(const Section&, const PhaseSetup&, const FlowRun&, const lbm::PhasePlan&, Warnings&) {}
void review_run(const lbm::PhaseFlow&, const PhaseRecorder&, const PhaseSetup&, const FlowRun&,
                const lbm::PhasePlan&, Result&) {}
}  // namespace fieldline
