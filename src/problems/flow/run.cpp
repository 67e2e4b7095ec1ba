#include "problems/flow/run.hpp"

#include "problems/common/lattice_keys.hpp"
#include "problems/flow/spacing.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

const NumberKey ramp_key{
    {.name = "ramp",
     .unit = "s",
     .range = {0},
     .help = "Over which inflows and walls reach their speed. By default a sudden inflow takes eight "
             "passages of the lattice's sound, and at most a quarter of the run."}};
constexpr std::string_view time_help = "The span of the run. The step follows from `lattice.mach`.";
const NumberKey tolerance_key{{.name = "tolerance",

                               .range = {1e-12, 0.1},
                               .help = "Relative distance of the velocity from its steady state at which to "
                                       "stop. By default 1e-4, or less for a tight `accuracy`."}};

/// Five times the error of the usual Mach number, which goes as its square.
constexpr double goal_of_usual_mach = 0.025;

}  // namespace

const TableKey FlowRun::time_key =
    TimeSpan::table(TimeSpan::Ending::steady, {&ramp_key, &tolerance_key}, time_help);
const TableKey FlowRun::open_time_key =
    TimeSpan::table(TimeSpan::Ending::settles, {&ramp_key, &tolerance_key}, time_help);

const NumberKey FlowRun::magic_key{{.name = "magic",
                                    .range = {0, 10, true},
                                    .help = "Of TRT. By default 3/16, or less at a low viscosity."}};
const NumberKey FlowRun::mach_key{{.name = "mach",
                                   .range = {1e-4, 0.5},
                                   .help = "The highest expected speed over the lattice's speed of sound, at "
                                           "most. By default 0.1, or 0.15 for a steady flow."}};

FlowRun::FlowRun(const Section& root, TimeSpan::Ending ending, const Section& lattice, const Section& output,
                 const Device& device)
    : span(root[ending == TimeSpan::Ending::settles ? open_time_key : time_key], output, ending),
      velocities(read_velocities(lattice)),
      options{.end = span.end,
              .steps = span.steps,
              .time_step = span.step,
              .ramp = span.time.optional(ramp_key),
              .interval = span.interval,
              .is_open_ended = span.is_open_ended,
              .average_from = span.average_from} {
  if (options.is_steady())
    tolerance = span.time.optional(tolerance_key)
                    .value_or(std::min(1e-4, Accuracy(root, std::nullopt).goal.value_or(1) / 50));
  // The Mach number follows the spacing, so that levels show its error too, but no lower than the goal needs.
  const double coarseness = std::pow(level_ratio(root.dimensions()), -root.level());
  if (options.time_step) *options.time_step *= coarseness;
  if (!options.is_steady()) options.mach_factor = std::min(coarseness, 2.0);
  if (root.level() > 0 && ending == TimeSpan::Ending::settles && !options.is_steady()) {
    const double goal = Accuracy(root, usual_grid_accuracy).goal.value_or(0),
                 least = std::min(1.0, std::sqrt(goal / goal_of_usual_mach));
    holds_mach = least > coarseness;
    options.mach_factor = std::max(coarseness, least);
  }
  if (!options.time_step) options.mach = lattice.optional(mach_key);
  options.scheme = read_scheme(root, lattice, device);
}

void FlowRun::read_collision(const Section& lattice, const TextKey& key) {
  if (lattice.has(key)) options.collision = read_choice<lbm::Collision>(lattice, key);
  if (options.collision.value_or(lbm::Collision::trt) == lbm::Collision::trt)
    options.magic = lattice.optional(magic_key);
  if (options.magic) options.collision = lbm::Collision::trt;
}

void FlowRun::require_fit(const lbm::FlowPlan& plan) const {
  if (plan.mach >= lbm::impossible_mach)
    span.time.fail(
        &TimeSpan::step_key,
        "the flow of {:.3g} m/s would run at a Mach number of {:.3g} on the lattice; remove this key, "
        "or give at most {:.3g} s",
        plan.speed, plan.mach, plan.time_step * lbm::most_mach / plan.mach);
  span.require_fit(plan.steps * plan.time_step, plan.time_step);
  constexpr double usual_flow_times = 100;
  if (!fields.empty())
    span.require_few_snapshots(
        options.is_open_ended ? usual_flow_times * plan.flow_time : plan.steps * plan.time_step,
        plan.time_step);
}

void FlowRun::add_errors(Result& result, const lbm::FlowPlan& plan) const {
  // The monitor sees the distance of the velocity, which pressures and forces lag behind.
  const double rounding = options.scheme.storage == lbm::Storage::float64   ? 1e-13
                          : options.scheme.storage == lbm::Storage::float32 ? 1e-6
                                                                            : 1e-3;
  const double of_mach = !options.is_steady() && (options.mach || options.time_step || holds_mach)
                             ? plan.mach * plan.mach / 2
                             : 0;
  add_relative_error(result, std::hypot(5 * tolerance, of_mach, rounding));
}

void FlowRun::extend(lbm::FlowPlan& saved, const lbm::FlowPlan& fresh, const lbm::FlowModel& model,
                     const Checkpoints& checkpoints, Warnings& warnings) const {
  diagnose_kept_choice(warnings, "time step", saved.time_step, fresh.time_step,
                       fresh.time_step < saved.time_step / 1.5);
  diagnose_kept_choice(warnings, "ramp", saved.ramp_steps * saved.time_step,
                       fresh.ramp_steps * fresh.time_step,
                       !options.ramp && !options.is_steady() && fresh.ramp_steps > 1.5 * saved.ramp_steps);
  diagnose_kept_choice(warnings, "collision and eddy viscosity for the cell Reynolds number",
                       saved.cell_reynolds, fresh.cell_reynolds,
                       fresh.cell_reynolds > saved.cell_reynolds &&
                           (fresh.relaxation.collision != saved.relaxation.collision ||
                            fresh.relaxation.smagorinsky != saved.relaxation.smagorinsky));
  if (has_given_stream(model) && norm(fresh.stream - saved.stream) > 1e-3 * norm(fresh.stream))
    warnings.add(
        "Coefficients of forces and numbers such as that of Reynolds keep the stream of the checkpoint, "
        "{} m/s, but up to the new end it is {} m/s. Scale them, or start afresh.",
        format_point(saved.stream), format_point(fresh.stream));
  if (!checkpoints.has_new_end()) return;
  if (options.is_steady() || saved.steps == 0)
    checkpoints.refuse("only one of its case and this one is steady");
  saved.steps = options.is_open_ended ? fresh.steps
                : options.steps       ? *options.steps
                                      : steps_to_reach(options.end.value_or(0), saved.time_step, checkpoints);
  require_later_end(checkpoints, saved.steps, saved.time_step);
}

}  // namespace fieldline
