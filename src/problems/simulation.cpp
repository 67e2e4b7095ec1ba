#include "fieldline/problems/simulation.hpp"

#include "problems/problems.hpp"

namespace fieldline {
namespace {

struct Registry {
  Registry() {
    for (Problem& problem : problems) {
      problem_key.choices.emplace_back(problem.name);
      problem.keys = KeyList{&problem_key} + problem.keys + KeyList{&Expectation::key};
    }
  }

  std::vector<Problem> problems{electrostatics_problem(), acoustics_problem(),    maxwell_problem(),
                                flow_problem(),           permeability_problem(), two_phase_problem(),
                                free_surface_problem()};
  TextKey problem_key{{.name = "problem", .help = "What to simulate."}};
};

const Registry& registry() {
  static const Registry instance;
  return instance;
}

}  // namespace

std::span<const Problem> problems() { return registry().problems; }

Simulation::Simulation(const Case& input, const Device& device) {
  const Section root = input.root();
  if (!root.has(registry().problem_key))
    root.fail(nullptr, "the key 'problem' is missing; begin the file with problem = \"{}\"",
              join(registry().problem_key.choices, "\" or \""));
  const Problem& problem = *std::ranges::find(problems(), root[registry().problem_key], &Problem::name);
  problem_ = problem.name;
  input.check_keys(problem.keys);
  for (const Section& entry : root[Expectation::key]) expectations_.emplace_back(entry);
  job_ = problem.prepare(root, device, warnings_);
  for (const std::string& warning : input.unused_keys()) warnings_.push_back(warning);
}

Result Simulation::empty_result() const {
  Result result;
  result.problem = problem_;
  result.elements = plan().elements;
  result.unknowns = plan().unknowns;
  result.warnings = warnings_;
  return result;
}

Result Simulation::run(const Progress& progress, const GridSink& sink, const FieldSink& field_sink) {
  Result result = empty_result();
  result.sink = sink;
  result.field_sink = field_sink;
  job_->run(result, progress);
  result.sink = {};
  result.field_sink = {};
  return result;
}

std::vector<std::string> Simulation::misses(const Result& result) const {
  std::vector<std::string> sentences;
  for (const Expectation& expectation : expectations_)
    if (auto sentence = expectation.miss(result.results)) sentences.push_back(std::move(*sentence));
  return sentences;
}

}  // namespace fieldline
