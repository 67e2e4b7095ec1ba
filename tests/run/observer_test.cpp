// An observer that is nothing but its `read`.

#include "fieldline/problems/simulation.hpp"
#include "run/time_loop.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

struct CornerVelocity final : Observer {
  explicit CornerVelocity(Stepper& stepper) : field(stepper.fields().at(0)) {}
  Readings read() override { return Readings{{"corners", "first"}}.add("drift_m_per_s", field.get()[0]); }
  NamedField field;
};

Result run_falling_fluid(const CheckpointPolicy& policy) {
  const Case input = Case::parse(R"(problem = "flow"
      precision = "double"
      gravity = [2, 0]
      domain = { min = [0, 0], max = [1, 1], spacing = 0.125, periodic = ["x", "y"] }
      fluid = { density = 1, kinematic_viscosity = 0.1 }
      time = { step = 1e-3, end = 0.5, average_from = 0.25 })",
                                 "fall.toml");
  Warnings warnings;
  const Problem& flow = *std::ranges::find(problems(), "flow", &Problem::name);
  const std::unique_ptr<Job> job = flow.prepare(input.root(), Device::open("cpu"), warnings);
  std::unique_ptr<Stepper> stepper = dynamic_cast<SteppedJob&>(*job).start();
  Observers more;
  more.add<CornerVelocity>(*stepper);
  Checkpoints checkpoints(policy, {}, input.fingerprint(), {});
  TimeLoop loop(std::move(stepper), checkpoints, std::move(more));
  Result result;
  loop.run(result, {});
  loop.report(result);
  return result;
}

TEST(Observer, GetsItsSummaryItsTableItsPlotAndItsResume) {
  const TemporaryFolder folder;
  const Result whole = run_falling_fluid({});
  EXPECT_NEAR(whole.results["corners"]["first"]["drift_m_per_s"], 2 * 0.5, 1e-9);
  EXPECT_NEAR(whole.results["mean"]["corners"]["first"]["drift_m_per_s"], 2 * 0.375, 1e-9);
  EXPECT_EQ(whole.tables.at(0).columns.back(), "corners.first.drift_m_per_s");
  EXPECT_EQ(std::ranges::count(whole.plots, "drift_m_per_s", &Plot::y), 1);

  const auto stop_late = [pauses = whole.tables[0].rows.size() * 3 / 4]() mutable {
    return --pauses == 0 ? 2 : 0;
  };
  EXPECT_THROW(run_falling_fluid({.folder = folder.path, .stop_signal = stop_late}), Stopped);
  const Result resumed = run_falling_fluid({.folder = folder.path, .resumes = true});
  EXPECT_EQ(resumed.results, whole.results);
  EXPECT_EQ(resumed.tables.at(0).rows, whole.tables[0].rows);
}

}  // namespace
}  // namespace fieldline
