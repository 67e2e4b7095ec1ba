#include "fieldline/problems/simulation.hpp"

#include "case/errors.hpp"
#include "case/overview.hpp"
#include "problems/problems.hpp"
#include "run/resumable_job.hpp"
#include "study/companion_study.hpp"
#include "study/parameter_study.hpp"

namespace fieldline {
namespace {

struct Registry {
  Registry() {
    for (Problem& problem : problems) {
      problem_key.choices.emplace_back(problem.name);
      problem.keys = KeyList{&problem_key} + problem.keys + KeyList{&ParameterSets::key, &Expectation::key};
    }
  }

  std::vector<Problem> problems{electrostatics_problem(), acoustics_problem(),    maxwell_problem(),
                                flow_problem(),           permeability_problem(), two_phase_problem(),
                                free_surface_problem(),   shape_model_problem()};
  TextKey problem_key{{.name = "problem", .help = "What to simulate."}};
};

const Registry& registry() {
  static const Registry instance;
  return instance;
}

}  // namespace

std::span<const Problem> problems() { return registry().problems; }

KeyList common_keys() { return {&registry().problem_key, &ParameterSets::key, &Expectation::key}; }

Simulation::Simulation(const Case& input, const Device& device) : input_(input), device_(device) {
  const Section root = input.root();
  if (!root.has(registry().problem_key))
    root.fail(nullptr, "the key 'problem' is missing; begin the file with problem = \"{}\"",
              join(registry().problem_key.choices, "\" or \""));
  const Problem& problem = *std::ranges::find(problems(), root[registry().problem_key], &Problem::name);
  problem_ = problem.name;
  input.check_keys(problem.keys);
  const ParameterSets parameters = input.parameters();
  for (const Section& entry : root[Expectation::key]) expectations_.emplace_back(entry);
  is_sweep_ = !parameters.swept.empty();
  job_ = is_sweep_ ? prepare_parameter_study(input, parameters, problem, device, warnings_)
                   : prepare_job(input, problem, device, warnings_);
  if (!is_sweep_) warnings_.append(input.unused_keys());
  if (!device.ranks().is_alone() && ResumableJob::of(*job_) == nullptr)
    warnings_.add(Severity::note, "Ranks cannot share this problem, so one of the {} solves it.",
                  device.ranks().size());
  sort_by_severity(warnings_);
}

Simulation Simulation::on_best_device(const Case& input, std::string_view choice, const Communicator& ranks) {
  std::optional<Simulation> found;
  const Warnings passed_over = Device::open_suitable(
      choice, ranks, [&](const Device& device) { found.emplace(input.copy(), device); });
  Simulation simulation = std::move(found).value();
  simulation.warnings_.append(passed_over);
  return simulation;
}

void Simulation::prepare_checkpoints(Checkpoints& checkpoints, const CheckpointPolicy& policy) {
  ResumableJob* const job = ResumableJob::of(*job_);
  const Communicator& ranks = device_.ranks();
  if (job == nullptr && ranks.is_alone()) return;
  Fingerprint fingerprint = input_.fingerprint();
  std::string text;
  for (const auto& [key, value] : fingerprint.given) text += fmt::format("{}={}\n", key, value);
  if (ranks.broadcast(text) != text)
    throw InputError(
        "the ranks have different cases or files; give them the same, or add --alone to run each by itself");
  if (job == nullptr) return;
  std::vector<std::string> free_keys = job->free_keys();
  free_keys.emplace_back("expect");
  // The voxels that these pick count by their checksum, except in a sweep, whose runs may differ in them.
  if (!is_sweep_)
    free_keys.insert(free_keys.end(), {"image.pore", "image.channel", "image.frame", "image.ignore_header"});
  checkpoints = Checkpoints(policy, ranks, std::move(fingerprint), free_keys);
  checkpoints.keep_always([this, job, &checkpoints](Archive& archive) {
    if (input_.root().is_stepped()) serialize_stepped(archive, checkpoints);
    job->serialize_plan(archive, checkpoints, warnings_);
  });
}

Result Simulation::empty_result() const {
  Result result;
  result.problem = problem_;
  result.elements = plan().elements;
  result.unknowns = plan().unknowns;
  result.warnings = warnings_;
  result.overview = input_.root().overview();
  result.files = result.overview->meshes;
  return result;
}

Result Simulation::run(const Progress& progress, const GridSink& sink, const FieldSink& field_sink) {
  Checkpoints none;
  return run(progress, sink, field_sink, none);
}

Result Simulation::run(const Progress& progress, const GridSink& sink, const FieldSink& field_sink,
                       Checkpoints& checkpoints) {
  Result result = empty_result();
  result.sink = sink;
  result.field_sink = field_sink;
  if (ResumableJob* const job = ResumableJob::of(*job_))
    job->run_with(result, progress, checkpoints);
  else if (device_.ranks().is_first())
    job_->run(result, progress);
  for (const std::string& failure : checkpoints.failures) result.warn({failure, Severity::note});
  sort_by_severity(result.warnings);
  tabulate_errors(result);
  result.sink = {};
  result.field_sink = {};
  return result;
}

std::vector<std::string> Simulation::misses(const Result& result) const {
  std::vector<std::string> sentences = result.missed;
  for (const Expectation& expectation : expectations_)
    if (auto sentence = expectation.miss(result.results)) sentences.push_back(std::move(*sentence));
  return sentences;
}

}  // namespace fieldline
