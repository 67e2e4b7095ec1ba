#include "study/parameter_study.hpp"

#include "case/overview.hpp"
#include "run/result_packing.hpp"
#include "run/resumable_job.hpp"
#include "study/companion_study.hpp"
#include "study/run_comparison.hpp"
#include "study/study.hpp"

namespace fieldline {
namespace {

/// Of many runs, so many get a picture and curves of their own.
constexpr int most_shown_runs = 4;

class ParameterStudy final : public ResumableJob {
 public:
  ParameterStudy(const Case& input, ParameterSets parameters, const Problem& problem, Device device,
                 Warnings& warnings)
      : input_(input), parameters_(std::move(parameters)), problem_(problem), device_(std::move(device)) {
    std::vector<Warnings> of_runs;
    for (int index = 0; index < count(); ++index) {
      const Prepared run = prepare(index);
      const Plan plan = run.job->plan();
      if (index == 0) input.adopt_files(run.input);
      if (index == 0 || plan.memory_bytes > plan_.memory_bytes) plan_ = plan;
      is_collective_ = ResumableJob::of(*run.job) != nullptr;
      work_.push_back(static_cast<double>(plan.unknowns + 1) * plan.details.value("steps", 1.0));
      of_runs.push_back(run.warnings);
    }
    plan_.details["runs"] = count();
    warnings = merged_warnings(of_runs, parameters_);
  }

  /// That of the run that needs the most memory.
  [[nodiscard]] Plan plan() const override { return plan_; }
  [[nodiscard]] std::vector<std::string> free_keys() const override {
    std::vector<std::string> keys;
    for (const std::string& name : parameters_.swept)
      keys.push_back(fmt::format("{}.{}", ParameterSets::key.name, name));
    return keys;
  }

  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& /*warnings*/) override {
    bool is_sweep = !archive.is_reading;
    archive.members("study")("sweeps_parameters", is_sweep);
    if (!is_sweep)
      checkpoints.refuse("it is of a single run, and the case now has a list or a range of parameters");
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    Study study{"parameters", "runs", {}, {}, {}};
    study.is_collective = is_collective_;
    for (int index = 0; index < count(); ++index) {
      const NamedNumbers& set = parameters_.sets[index];
      std::string name;
      for (const auto& [parameter, value] : set) name += fmt::format("{}={},", parameter, value);
      study.runs.push_back({name, label_of(set, parameters_.swept), work_[index]});
    }
    study.solve = [&](int index, Result& part, const Progress& stage, Checkpoints& own) {
      solve(index, result, part, stage, own);
    };
    study.absorb = [&](int index, Result part, Result& whole) {
      take_fields(part, whole, device_.ranks());
      const bool is_shown = (count() - 1 - index) % pieces(count(), most_shown_runs) == 0;
      add_run(std::move(part), parameters_.sets[index], parameters_.swept, is_shown, whole);
    };
    study.conclude = [&](Result& whole) { compare_runs(whole, parameters_.swept); };
    study.run(device_.ranks(), checkpoints, result, progress);
  }

 private:
  struct Prepared {
    Case input;
    Warnings warnings = {};
    std::unique_ptr<Job> job = {};
  };

  [[nodiscard]] int count() const { return count_of(parameters_.sets); }

  [[nodiscard]] Prepared prepare(int index) const {
    Prepared run{input_.copy()};
    run.input.check_keys(problem_.keys);
    run.input.adopt_reads(input_);
    run.input.bind(parameters_.sets[index]);
    run.job = with_place("with " + label_of(parameters_.sets[index], parameters_.swept),
                         [&] { return prepare_job(run.input, problem_, device_, run.warnings); });
    std::ranges::move(run.input.unused_keys(), std::back_inserter(run.warnings));
    return run;
  }

  /// The names of its fields and files end in its parameters.
  void solve(int index, const Result& whole, Result& part, const Progress& progress,
             Checkpoints& checkpoints) const {
    const std::string label = label_of(parameters_.sets[index], parameters_.swept);
    const std::string suffix = '-' + replaced(replaced(label, " = ", "_"), ", ", "-");
    const auto renamed = [&](auto field) {
      field.name += suffix;
      return field;
    };
    if (is_collective_ && whole.sink) part.sink = [&](const GridField& field) { whole.sink(renamed(field)); };
    if (is_collective_ && whole.field_sink)
      part.field_sink = [&](const Field& field) { whole.field_sink(renamed(field)); };
    Prepared run = prepare(index);
    part.elements = run.job->plan().elements;
    part.unknowns = run.job->plan().unknowns;
    part.warnings = run.warnings;
    part.files = run.input.root().overview()->meshes;
    try {
      if (ResumableJob* const job = ResumableJob::of(*run.job)) {
        const auto kept = checkpoints.keep(
            [&](Archive& archive) { job->serialize_plan(archive, checkpoints, part.warnings); });
        job->run_with(part, progress, checkpoints);
      } else {
        run.job->run(part, progress);
      }
    } catch (const WriteError&) {
      throw;
    } catch (const RunError& error) {
      throw RunError("with {}: {}", label, error.what());
    }
    part.sink = {};
    part.field_sink = {};
    part.scenes.resize(std::min<std::size_t>(part.scenes.size(), 1));
    std::erase_if(part.warnings,
                  [&](const Warning& warning) { return std::ranges::count(run.warnings, warning) > 0; });
    for (Field& field : part.fields) field.name += suffix;
    for (GridField& field : part.grids) field.name += suffix;
    for (ResultFile& file : part.files) {
      file.name += suffix;
      file.write = writer_of(content_of(file));  // its own may refer to the job
    }
  }

  Case input_;
  ParameterSets parameters_;
  const Problem& problem_;
  Device device_;
  Plan plan_;
  std::vector<double> work_;
  bool is_collective_ = false;
};

}  // namespace

std::unique_ptr<Job> prepare_parameter_study(const Case& input, ParameterSets parameters,
                                             const Problem& problem, const Device& device,
                                             Warnings& warnings) {
  if (input.root().is_stepped())
    input.root().fail(&ParameterSets::key, "only one run can be stepped; give {} one value",
                      join(parameters.swept, " and "));
  return std::make_unique<ParameterStudy>(input, std::move(parameters), problem, device, warnings);
}

}  // namespace fieldline
