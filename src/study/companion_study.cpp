#include "study/companion_study.hpp"

#include "case/overview.hpp"
#include "run/result_packing.hpp"
#include "run/time_loop.hpp"
#include "study/accuracy.hpp"
#include "study/passes.hpp"

namespace fieldline {
namespace {

/// Above the first. Each takes about five times as long as the one before.
constexpr int most_levels = 8, most_usual_levels = 2;
/// An error that has not fallen over so many levels will not.
constexpr int patience = 3;
/// Up to so many unknowns, a job that has no coarser companion gets a finer one.
constexpr long long most_for_finer_companion = 500000;
/// Of the work, roughly.
constexpr double companions_fraction = 0.2;

template <class AnyField>
std::function<void(const AnyField&)> at_level(std::function<void(const AnyField&)> sink, int level) {
  if (!sink) return sink;
  return [=](AnyField field) {
    field.level = level;
    sink(field);
  };
}

class CompanionStudy final : public ResumableJob {
 public:
  CompanionStudy(const Case& input, const Problem& problem, Device device, std::shared_ptr<SteppedJob> job,
                 Warnings its_warnings)
      : problem_(problem),
        device_(std::move(device)),
        first_{input, std::move(its_warnings), std::move(job)},
        present_(first_),
        resolution_(first_.job->resolution()),
        accuracy_(input.root(), resolution_ ? resolution_->usual_goal : std::nullopt) {
    if (!resolution_ && accuracy_.goal)
      input.root().fail(&Accuracy::key,
                        "only a case that is all in physical units can be refined; give time.end in seconds "
                        "in place of time.steps, and two phases their surface_tension");
    accuracy_.estimates = accuracy_.estimates && resolution_;
  }

  [[nodiscard]] Plan plan() const override { return first_.job->plan(); }
  [[nodiscard]] std::vector<std::string> free_keys() const override {
    std::vector<std::string> keys = first_.job->free_keys();
    keys.emplace_back(Accuracy::key.name);
    return keys;
  }

  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override {
    bool was_stepped = false;
    int running = present_.level;
    archive.members("passes")("level", level_)("running", running)("tried", tried_)(
        "done", static_cast<std::vector<Pass>&>(passes_))("errors", errors_)("was_stepped", was_stepped);
    if (archive.is_reading) {
      // Its fields may have been set, which the companions would know nothing of.
      if (was_stepped) accuracy_.estimates = false;
      if (checkpoints.has_new_end() || checkpoints.has_changed("time.tolerance")) {
        passes_.clear();
        tried_.clear();
        errors_.clear();
      }
      if (running != level_ && !accuracy_.estimates)
        checkpoints.refuse("it holds only a coarser companion of the run, and the case now has none");
      present_ = prepare(running);
    }
    present_.job->serialize_plan(archive, checkpoints, present_.level == 0 ? warnings : present_.warnings);
    if (archive.is_reading && resolution_)
      resolution_ = first_.job->resolution();  // its plan may allow no other levels
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    if (!accuracy_.estimates) return run_answer(result, progress, checkpoints);
    const Result blank = result;
    // A checkpoint of the answer's own run must not be replaced by one of a companion.
    const bool is_resumed = checkpoints.is_resuming() && present_.level == level_;
    if (!is_resumed) {
      run_companions(progress.part(0, companions_fraction), checkpoints);
      advance_to(prepare(level_));
    }
    for (;; result = blank) {
      const Stopwatch watch;
      run_answer(result,
                 progress.part(level_ == 0 && resolution_.value().measure ? companions_fraction : 0, 1),
                 checkpoints);
      const double seconds = watch.seconds();
      present_.job->add_own_errors(result);
      const Resolution own = present_.job->resolution().value();
      const std::vector<RelativeError> floors = relative_errors(result, own.judged);
      if (is_resumed) catch_up(progress, checkpoints);
      if (own.measure) passes_.add_errors(result, *own.measure, true, own.is_regular);
      present_.job->derive_errors(result);
      record(result, seconds);
      if (!refine(result, own, floors)) break;
    }
    if (accuracy_.goal) result.method["accuracy"] = *accuracy_.goal;
    if (resolution_.value().measure) passes_.report(result);
    if (resolution_.value().measure && passes_.size() == 1)
      result.warn({fmt::format("The errors are not known, as the case has no run at another resolution: {}.",
                               failure_),
                   Severity::note});
  }

 private:
  struct Level {
    Case input;
    Warnings warnings = {};
    std::shared_ptr<SteppedJob> job = {};
    int level = 0;
  };

  [[nodiscard]] Level prepare(int level) const {
    if (level == 0) return first_;
    Level found{first_.input.at_level(level), {}, {}, level};
    found.input.check_keys(problem_.keys);
    found.job = std::dynamic_pointer_cast<SteppedJob>(
        std::shared_ptr(problem_.prepare(found.input.root(), device_, found.warnings)));
    return found;
  }

  /// On all ranks or on none. Otherwise `failure_` says why.
  [[nodiscard]] std::optional<Level> try_prepare(int level) {
    std::optional<Level> found;
    failure_ = "another rank has no memory for it";
    try {
      found = prepare(level);
    } catch (const InputError& error) {
      failure_ = error.what();
    }
    const bool is_everywhere = std::ranges::min(device_.ranks().gather_all(std::vector{found ? 1 : 0})) == 1;
    return is_everywhere ? found : std::nullopt;
  }

  void advance_to(Level next) {
    if (present_.level < next.level) next.job->start_from(*present_.job);
    present_ = std::move(next);
  }

  void record(const Result& result, double seconds) {
    tried_.push_back(present_.level);
    passes_.push_back({present_.job->resolution().value().measure.value_or(0), present_.job->plan().unknowns,
                       result.results, seconds});
  }

  void run_answer(Result& result, const Progress& progress, Checkpoints& checkpoints) {
    if (level_ != 0) {
      std::erase_if(result.warnings,
                    [&](const Warning& warning) { return std::ranges::count(first_.warnings, warning) > 0; });
      result.warnings.append(present_.warnings);
      result.overview = present_.input.root().overview();
      result.files = result.overview->meshes;
      result.elements = present_.job->plan().elements;
      result.unknowns = present_.job->plan().unknowns;
      result.sink = at_level(result.sink, level_);
      result.field_sink = at_level(result.field_sink, level_);
    }
    present_.job->estimates = accuracy_.estimates;
    present_.job->has_finer_level = accuracy_.goal.has_value();

    present_.job->run_with(result, progress, checkpoints);
  }

  void run_companion(const Progress& progress, Checkpoints& checkpoints) {
    present_.job->has_finer_level = present_.job->is_companion = true;
    Result part;
    part.sink = [](const GridField&) {};
    part.field_sink = [](const Field&) {};
    const Stopwatch watch;
    try {
      present_.job->run_with(part, progress.part(0, 1, "estimating"), checkpoints);
      record(part, watch.seconds());
    } catch (const RunError& error) {
      if (typeid(error) != typeid(RunError)) throw;
      failure_ = error.what();
      tried_.push_back(present_.level);
    }
  }

  void run_companions(const Progress& progress, Checkpoints& checkpoints) {
    if (present_.level != level_) run_companion(progress, checkpoints);  // that of the checkpoint
    for (const int offset : {-2, -1, 1}) {
      const bool is_wanted = offset < 0 || (passes_.empty() && plan().unknowns <= most_for_finer_companion);
      if (!resolution_.value().measure || !is_wanted || std::ranges::count(tried_, level_ + offset) > 0)
        continue;
      const std::string coarser_failure = failure_;
      if (std::optional<Level> next = try_prepare(level_ + offset)) {
        advance_to(std::move(*next));
        run_companion(progress.part(offset == -2 ? 0 : 0.2, offset == -2 ? 0.2 : 1), checkpoints);
      } else {
        tried_.push_back(level_ + offset);
        if (offset > 0) failure_ = coarser_failure;
      }
    }
  }

  /// For a checkpoint with another end, or one without companions. A signal leaves the answer without errors.
  void catch_up(const Progress& progress, const Checkpoints& checkpoints) {
    const Level answer = present_;
    Checkpoints none;
    if (!(device_.ranks().is_alone() ? checkpoints : none).finishes([&] { run_companions(progress, none); }))
      failure_ = "the run was stopped";
    present_ = answer;
  }

  /// Prepares the next level, or says why not.
  [[nodiscard]] bool refine(Result& result, const Resolution& own, std::span<const RelativeError> floors) {
    if (!accuracy_.goal) return false;
    const bool is_known = !own.measure || passes_.size() > 1;
    RelativeError error = is_known ? worst_error(result, own.judged) : RelativeError{NAN};
    const double goal = *accuracy_.goal;
    bool is_held = is_known && is_held_by_floors(relative_errors(result, own.judged), floors, goal);
    unpack(device_.ranks().broadcast(packed(error.size, is_held)), error.size, is_held);
    if (error.size <= goal) return false;
    errors_.push_back(error.size);
    const bool is_stuck = errors_.size() > patience && error.size > errors_.end()[-1 - patience];
    const double steps = static_cast<double>(result.steps) * result.substeps;
    const bool is_quick = static_cast<double>(result.unknowns) * steps < own.quick_work;
    const bool is_long =
        !accuracy_.is_given && static_cast<double>(result.elements) * steps > own.most_usual_updates;
    std::string cause = own.limit;
    if (cause.empty() && is_held)
      cause = result.results.contains("mean")
                  ? "no resolution shrinks the error of a short average; give a later time.end"
                  : "no resolution shrinks the errors of the tolerances, the Mach number or the method's "
                    "constants";
    if (cause.empty() &&
        (is_stuck || is_long || level_ >= (accuracy_.is_given || is_quick ? most_levels : most_usual_levels)))
      cause = accuracy_.is_given || is_quick || is_stuck
                  ? "the answers do not converge"
                  : "it takes a far longer run; give `accuracy` to ask for that";
    std::optional<Level> next = cause.empty() ? try_prepare(level_ + 1) : std::nullopt;
    if (!next) {
      accuracy_.report_miss(result, error,
                            cause.empty() ? "the next resolution is refused: " + failure_ : cause,
                            cause.empty() && failure_.find("memory") != std::string::npos);
      return false;
    }
    if (std::ranges::count(tried_, ++level_) > 0)
      passes_.erase(passes_.begin());  // it was the finer companion
    advance_to(std::move(*next));
    return true;
  }

  const Problem& problem_;
  Device device_;
  Level first_, present_;
  std::optional<Resolution> resolution_;
  Accuracy accuracy_;
  int level_ = 0;  ///< of the answer
  std::vector<int> tried_;
  std::vector<double> errors_;  ///< the relative ones of the levels that missed the goal
  Passes passes_;
  std::string failure_ = "none could be solved";  ///< of the last companion
};

}  // namespace

std::unique_ptr<Job> prepare_job(const Case& input, const Problem& problem, const Device& device,
                                 Warnings& warnings) {
  Warnings own;
  std::unique_ptr<Job> job = problem.prepare(input.root(), device, own);
  warnings.append(own);
  if (dynamic_cast<SteppedJob*>(job.get()) == nullptr) return job;
  if (input.root().is_stepped()) {
    (void)Accuracy(input.root(), std::nullopt);
    return job;
  }
  return std::make_unique<CompanionStudy>(
      input, problem, device, std::dynamic_pointer_cast<SteppedJob>(std::shared_ptr(std::move(job))),
      std::move(own));
}

void serialize_stepped(Archive& archive, const Checkpoints& checkpoints) {
  bool was_stepped = true;
  int running = 0;
  archive.members("passes")("running", running)("was_stepped", was_stepped);
  if (running != 0)
    checkpoints.refuse(
        "it is of a run at another resolution than the case's, which only a whole run carries on");
}

}  // namespace fieldline
