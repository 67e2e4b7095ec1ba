#include "fieldline/lbm/flow.hpp"

#include "support.hpp"

namespace fieldline::lbm {
namespace {

// The example of docs/lattice-boltzmann.md, on a coarser grid. Ghia, Ghia and Shin (1982) give the velocity.
TEST(Flow, TheCavityOfTheManualHasItsKnownVelocity) {
  DomainBuilder builder(VelocitySet(9), {{.size = {48, 48, 1}, .spacing = 1.0 / 48}, true});
  builder.set_face(3, builder.add_patch(Condition::wall));
  const FlowModel model{
      std::make_shared<Domain>(std::move(builder).finish()), 1.0, 0.01, {{}, {.velocity = {{1, 0, 0}}}}};
  const FlowPlan plan = plan_flow(model, {.end = 15});
  Flow flow(Device::open("cpu"), model, plan);
  flow.advance(plan.steps);
  EXPECT_NEAR(plan.reynolds, 100, 1e-9);
  EXPECT_NEAR(flow.sampler({{0.5, 0.5, 0}})().front().velocity.x, -0.20581, 5e-3);
}

}  // namespace
}  // namespace fieldline::lbm
