#include "problems/flow/run.hpp"

#include "case/result_packing.hpp"
#include "lbm/flow/steady.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/common/probe_output.hpp"
#include "problems/resumable_job.hpp"

namespace fieldline {
namespace {

const NumberKey end_key{
    {.name = "end", .unit = "s", .range = positive, .choices = {"steady"}, .help = "When to stop."}};
const IntegerKey steps_key{{.name = "steps", .range = {1}, .help = "In place of `end`."}};
const NumberKey step_key{
    {.name = "step", .unit = "s", .range = positive, .help = "By default it follows from `lattice.mach`."}};
const NumberKey ramp_key{
    {.name = "ramp",
     .unit = "s",
     .range = {0},
     .help = "Over which inflows and walls reach their speed. By default a sudden inflow takes eight "
             "passages of the lattice's sound, and at most a quarter of the run."}};
const NumberKey tolerance_key{
    {.name = "tolerance",
     .fallback = "1e-4",
     .range = {1e-12, 0.1},
     .help = "Relative distance of the velocity from its steady state at which to stop."}};

constexpr double most_outputs = 1e5;

int step_at(const lbm::FlowPlan& plan, double time) {
  return static_cast<int>(std::min(2.1e9, std::round(time / plan.time_step)));
}

class Runner {
 public:
  Runner(const FlowRun& settings, const FlowRun::Subject& subject, const lbm::FlowPlan& plan,
         Checkpoints& checkpoints)
      : settings_(settings), subject_(subject), plan_(plan), checkpoints_(checkpoints) {}

  void run_to_end(int sample_steps, const Progress& progress) {
    const auto kept =
        checkpoints_.keep([&](Archive& archive) { archive.keep("run", outputs_, sample_steps); });
    const int averaged = settings_.first_averaged_step(plan_);
    while (steps() < plan_.steps) {
      const int next = std::min(plan_.steps, (steps() / sample_steps + 1) * sample_steps);
      advance_to(steps() < averaged ? std::min(next, averaged) : next);
      subject_.sample(steps() >= averaged, steps() == plan_.steps);
      progress.report(1.0 * steps() / plan_.steps);
    }
    checkpoints_.finish(steps());
  }

  void run_to_steady(Result& result, const Progress& progress) {
    lbm::SteadyStateMonitor watch(settings_.tolerance, plan_.scheme.storage);
    const int interval = 2 * std::max(16, static_cast<int>(plan_.crossing_steps / 2));
    Curve changes;
    const auto kept = checkpoints_.keep([&](Archive& archive) {
      archive.keep("run", outputs_, changes);
      watch.serialize(archive);
    });
    while (!watch.is_steady()) {
      advance_to((steps() / interval + 1) * interval);
      const lbm::Totals totals = subject_.compare();
      if (steps() > plan_.ramp_steps) {
        watch.add(totals);
        changes.add(steps(), watch.change());
      }
      subject_.sample(false, false);
      if (!watch.is_steady() && (watch.is_restless() || steps() > 2000000000 - interval))
        throw RunError(
            "the flow does not become steady: after {:.4g} s its velocity still changes by {:.2g} % in "
            "{:.3g} s. {}; give time.end in seconds, and time.average_from",
            steps() * plan_.time_step, 100 * watch.change(), interval * plan_.time_step, subject_.unrest);
      progress.report(watch.progress());
    }
    checkpoints_.finish(steps());
    subject_.sample(false, true);
    result.plots.push_back({"step", "relative_change", "velocity", Plot::Style::logarithmic, {changes}});
    if (plan_.scheme.storage != lbm::Storage::float16 && watch.is_at_rounding() &&
        watch.remaining() > 10 * settings_.tolerance)
      result.warn(
          fmt::format("Rounding stopped the flow up to {:.2g} % short of its steady state. A higher "
                      "precision takes it further.",
                      100 * watch.remaining()));
  }

 private:
  [[nodiscard]] int steps() const { return subject_.steps(); }

  /// Writes the fields that are due before the step `end`.
  void advance_to(int end) {
    const auto pause = [this] { checkpoints_.pause(steps()); };
    while (settings_.options.interval && !settings_.fields.empty()) {
      const int due = step_at(plan_, outputs_ * std::max(*settings_.options.interval, plan_.time_step));
      if (due >= end) break;
      subject_.advance(due - steps(), pause);
      subject_.write_fields();
      ++outputs_;
    }
    subject_.advance(end - steps(), pause);
  }

  const FlowRun& settings_;
  const FlowRun::Subject& subject_;
  const lbm::FlowPlan& plan_;
  Checkpoints& checkpoints_;
  int outputs_ = 0;
};

}  // namespace

const TableKey FlowRun::time_key{
    {.name = "time",
     .members = {&end_key, &steps_key, &step_key, &average_key, &ramp_key, &tolerance_key},
     .help = "The span of the run."}};

const NumberKey FlowRun::magic_key{{.name = "magic",
                                    .range = {0, 10, true},
                                    .help = "Of TRT. By default 3/16, or less at a low viscosity."}};
const NumberKey FlowRun::mach_key{{.name = "mach",
                                   .range = {1e-4, 0.5},
                                   .help = "The highest expected speed over the lattice's speed of sound, at "
                                           "most. By default 0.1, or 0.15 for a steady flow."}};
const NumberKey FlowRun::interval_key{{.name = "interval",
                                       .unit = "s",
                                       .range = positive,
                                       .help = "Between fields. By default only the last is written."}};

FlowRun::FlowRun(const Section& root, const Section& lattice, const Section& output, const Device& device)
    : velocities(read_velocities(lattice)) {
  const Section time = root[time_key];
  if (time.one_of({&end_key, &steps_key}) == &steps_key)
    options.steps = time[steps_key];
  else if (!time.choice(end_key))
    options.end = time[end_key];
  options.time_step = time.optional(step_key);
  options.ramp = time.optional(ramp_key);
  average_from = time.optional(average_key);
  if (options.is_steady()) tolerance = time[tolerance_key];
  if (options.is_steady() && average_from)
    time.fail(&average_key, "a steady flow has no average; give the end in seconds, or remove this key");

  if (!options.time_step) options.mach = lattice.optional(mach_key);
  options.scheme = read_scheme(root, lattice, device);
  options.interval = output.optional(interval_key);
}

void FlowRun::read_collision(const Section& lattice, const TextKey& key) {
  if (lattice.has(key)) options.collision = read_choice<lbm::Collision>(lattice, key);
  if (options.collision.value_or(lbm::Collision::trt) == lbm::Collision::trt)
    options.magic = lattice.optional(magic_key);
  if (options.magic) options.collision = lbm::Collision::trt;
}

void FlowRun::require_fit(const Section& root, const Section& output, const lbm::FlowPlan& plan) const {
  const Section time = root[time_key];
  if (plan.mach >= lbm::impossible_mach)
    time.fail(&step_key,
              "the flow of {:.3g} m/s would run at a Mach number of {:.3g} on the lattice; remove this key, "
              "or give at most {:.3g} s",
              plan.speed, plan.mach, plan.time_step * lbm::most_mach / plan.mach);
  const double end = plan.steps * plan.time_step;
  if (average_from && *average_from >= end * (1 - 1e-9))
    time.fail(&average_key, "the run ends at {:.6g} s, before the average begins; lower it", end);
  if (options.interval && !fields.empty() && end / std::max(*options.interval, plan.time_step) > most_outputs)
    output.fail(&interval_key, "this gives {:.3g} files, past the limit of {:g}; raise it",
                end / *options.interval, most_outputs);
}

int FlowRun::first_averaged_step(const lbm::FlowPlan& plan) const {
  return std::max(1, step_at(plan, average_from.value_or(Bounds::infinity)));
}

void FlowRun::extend(lbm::FlowPlan& saved, const lbm::FlowPlan& fresh, const lbm::FlowModel& model,
                     const Checkpoints& checkpoints, Warnings& warnings) const {
  review_kept_choice(warnings, "time step", saved.time_step, fresh.time_step,
                     fresh.time_step < saved.time_step / 1.5);
  review_kept_choice(warnings, "ramp", saved.ramp_steps * saved.time_step, fresh.ramp_steps * fresh.time_step,
                     !options.ramp && fresh.ramp_steps > 1.5 * saved.ramp_steps);
  review_kept_choice(warnings, "collision and eddy viscosity for the cell Reynolds number",
                     saved.cell_reynolds, fresh.cell_reynolds,
                     fresh.cell_reynolds > saved.cell_reynolds &&
                         (fresh.relaxation.collision != saved.relaxation.collision ||
                          fresh.relaxation.smagorinsky != saved.relaxation.smagorinsky));
  if (has_given_stream(model) && norm(fresh.stream - saved.stream) > 1e-3 * norm(fresh.stream))
    warnings.push_back(fmt::format(
        "Coefficients of forces and numbers such as that of Reynolds keep the stream of the checkpoint, "
        "{} m/s, but up to the new end it is {} m/s. Scale them, or start afresh.",
        format_point(saved.stream), format_point(fresh.stream)));
  if (!checkpoints.has_new_end()) return;
  if (options.is_steady() || saved.steps == 0)
    checkpoints.refuse("only one of its case and this one is steady");
  saved.steps =
      options.steps ? *options.steps : steps_to_reach(options.end.value_or(0), saved.time_step, checkpoints);
  require_later_end(checkpoints, saved.steps, saved.time_step);
}

void FlowRun::run(const Subject& subject, const lbm::FlowPlan& plan, int sample_steps, Result& result,
                  const Progress& progress, Checkpoints& checkpoints) const {
  const auto kept = checkpoints.keep(subject.keep);
  Runner runner(*this, subject, plan, checkpoints);
  if (options.is_steady())
    runner.run_to_steady(result, progress.part(0, 1, "settling"));
  else
    runner.run_to_end(sample_steps, progress.part(0, 1, "stepping"));
}

}  // namespace fieldline
