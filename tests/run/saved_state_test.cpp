// A later version, with a further key and a further saved member, reads the checkpoints of today's and of
// format 1.

#include "fieldline/problems/simulation.hpp"
#include "run/time_loop.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

const NumberKey weight_key{{.name = "weight", .fallback = "3", .help = "Of each sample."}};

struct SampleCounter final : Observer {
  explicit SampleCounter(double its_weight) : weight(its_weight) {}
  void sample() override { sum += weight; }
  Readings read() override { return Readings().add("weighted_samples", sum); }
  void serialize(Archive& archive) override { archive.members("counter")("sum", sum); }
  double weight, sum = 0;
};

/// The case "steady" of tests/ranks/runs.py.
Result run_cavity(const CheckpointPolicy& policy, bool is_later_version,
                  const std::vector<std::string>& overrides = {}) {
  const Case input = Case::parse(R"(problem = "flow"
      precision = "double"
      domain = { min = [0, 0], max = [1, 1], spacing = 0.04 }
      fluid = { density = 1, kinematic_viscosity = 0.05 }
      boundary = [{ name = "lid", groups = ["ymax"], type = "wall", velocity = [1, 0] }]
      time = { end = "steady" }
      output = { fields = [] })",
                                 "steady.toml", overrides);
  const Problem& flow = *std::ranges::find(problems(), "flow", &Problem::name);
  input.check_keys(flow.keys + KeyList{&weight_key});
  Result result;
  const std::unique_ptr<Job> prepared = flow.prepare(input.root(), Device::open("cpu"), result.warnings);
  auto& job = dynamic_cast<SteppedJob&>(*prepared);
  Observers more;
  if (is_later_version) more.add<SampleCounter>(input.root()[weight_key]);
  Checkpoints checkpoints(policy, {}, input.fingerprint(), {});
  checkpoints.keep_always(
      [&](Archive& archive) { job.serialize_plan(archive, checkpoints, result.warnings); });
  TimeLoop loop(job.start(), checkpoints, std::move(more));
  const std::int64_t first = loop.stepper().now().step;
  loop.run(result, {});
  loop.report(result);
  result.method["samples_taken"] =
      result.steps / loop.stepper().schedule.stride - first / loop.stepper().schedule.stride;
  return result;
}

void expect_later_version_to_resume(const std::filesystem::path& folder) {
  const Result whole = run_cavity({}, true), resumed = run_cavity({.folder = folder, .resumes = true}, true);
  const double energy = whole.results["kinetic_energy_j"]["final"];
  EXPECT_EQ(resumed.steps, whole.steps);
  EXPECT_NEAR(resumed.results["kinetic_energy_j"]["final"], energy, 1e-9 * energy);
  EXPECT_LT(resumed.method["samples_taken"], whole.method["samples_taken"]);
  EXPECT_EQ(resumed.results["weighted_samples"], 3.0 * resumed.method["samples_taken"].get<int>());
  EXPECT_ERROR(run_cavity({.folder = folder, .resumes = true}, true, {"weight=4"}), InputError,
               "weight was not given");
}

TEST(SavedState, OutlastsANewKeyAndANewMember) {
  const TemporaryFolder folder;
  const auto stop = [pauses = 60]() mutable { return --pauses == 0 ? 2 : 0; };
  EXPECT_THROW(run_cavity({.folder = folder.path, .stop_signal = stop}, false), Stopped);
  expect_later_version_to_resume(folder.path);
}

TEST(SavedState, SoDoesThatOfFormat1) {
  const TemporaryFolder folder;
  std::filesystem::copy(data_file("format-1/steady.flc.xz"), folder.path / "checkpoint.flc.xz");
  ASSERT_EQ(std::system(("unxz " + (folder.path / "checkpoint.flc.xz").string()).c_str()), 0);
  expect_later_version_to_resume(folder.path);
}

}  // namespace
}  // namespace fieldline
