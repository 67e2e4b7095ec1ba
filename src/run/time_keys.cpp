#include "run/time_keys.hpp"

#include "run/moment.hpp"

namespace fieldline {
namespace {

constexpr double most_snapshots = 1e5;

const NumberKey end_or_steady_key{
    {.name = "end", .unit = "s", .range = positive, .choices = {"steady"}, .help = "When to stop."}};
const NumberKey end_or_auto_key{
    {.name = "end",
     .unit = "s",
     .range = positive,
     .choices = {"steady", "auto"},
     .help =
         "When to stop. By default \"auto\": when the flow has settled, and its means have the accuracy."}};
const NumberKey own_average_key{{.name = "average_from",
                                 .unit = "s",
                                 .range = {0},
                                 .help = "Adds the mean, the least and the greatest of each sampled result "
                                         "from then on. By default the run finds that time."}};

const NumberKey& end_key_for(TimeSpan::Ending ending) {
  return ending == TimeSpan::Ending::settles  ? end_or_auto_key
         : ending == TimeSpan::Ending::steady ? end_or_steady_key
                                              : TimeSpan::end_key;
}

}  // namespace

const NumberKey TimeSpan::end_key{{.name = "end", .unit = "s", .range = positive, .help = "When to stop."}};
const IntegerKey TimeSpan::steps_key{{.name = "steps", .range = {1}, .help = "In place of `end`."}};
const NumberKey TimeSpan::step_key{
    {.name = "step", .unit = "s", .range = positive, .help = "A fixed time step, in place of the solver's."}};
const NumberKey TimeSpan::average_key{
    {.name = "average_from",
     .unit = "s",
     .range = {0},
     .help = "Adds the mean, the least and the greatest of each sampled result from then on."}};
const NumberKey TimeSpan::interval_key{{.name = "interval",
                                        .unit = "s",
                                        .range = positive,
                                        .help = "Between snapshots. By default only the last is written."}};

TableKey TimeSpan::table(Ending ending, const KeyList& more, std::string_view help) {
  return {{.name = "time",
           .members = KeyList{&end_key_for(ending), &steps_key, &step_key,
                              ending == Ending::settles ? &own_average_key : &average_key} +
                      more,
           .help = help}};
}

TimeSpan::TimeSpan(const Section& its_time, const Section& its_output, Ending ending)
    : time(its_time),
      output(its_output),
      step(time.optional(step_key)),
      average_from(time.optional(average_key)),
      interval(output.optional(interval_key)) {
  const bool may_be_steady = ending == Ending::steady || ending == Ending::settles;
  if (ending == Ending::given || ending == Ending::steady || time.has(end_key) || time.has(steps_key)) {
    if (time.one_of({&end_key, &steps_key}) == &steps_key)
      steps = time[steps_key];
    else if (const auto word = may_be_steady ? time.choice(end_key_for(ending)) : std::nullopt)
      is_open_ended = word == "auto";
    else
      end = time[end_key];
  } else {
    is_open_ended = ending == Ending::settles;
  }
  if (average_from && !has_end() && !is_open_ended)
    time.fail(&average_key, "{}; give the end in seconds, or remove this key",
              may_be_steady ? "a steady flow has no average" : "an average needs a known end");
}

void TimeSpan::require_fit(double duration, double time_step) const {
  if (!(duration / time_step <= most_steps))
    time.fail(nullptr,
              "{:.3g} s take {:.3g} steps of {:.3g} s, past the limit of {:.0e}; check the units, or shorten "
              "the run",
              duration, duration / time_step, time_step, 1.0 * most_steps);
  if (average_from && *average_from >= duration * (1 - 1e-9))
    time.fail(&average_key, "the run ends at {:.6g} s, before the average begins; lower it", duration);
}

void TimeSpan::require_few_snapshots(double duration, double least_interval) const {
  if (const double count = duration / std::max(interval.value_or(duration), least_interval);
      count > most_snapshots)
    output.fail(&interval_key, "this gives {:.3g} snapshots, past the limit of {:g}; raise it", count,
                most_snapshots);
}

int steps_to_reach(double end, double time_step, const Checkpoints& checkpoints) {
  const double steps = std::ceil(end / time_step * (1 - 1e-9));
  if (steps > most_steps)
    checkpoints.refuse(fmt::format("its time step takes {:.3g} steps to the end, past the limit of {:.0e}",
                                   steps, 1.0 * most_steps));
  return static_cast<int>(steps);
}

void refuse_early_end(const Checkpoints& checkpoints, double saved_time) {
  checkpoints.refuse(fmt::format("it is at step {} ({:.6g} s), which is not before the new end",
                                 checkpoints.resumed_from_step, saved_time));
}

void require_later_end(const Checkpoints& checkpoints, std::int64_t steps, double time_step) {
  if (steps <= checkpoints.resumed_from_step)
    refuse_early_end(checkpoints, static_cast<double>(checkpoints.resumed_from_step) * time_step);
}

void diagnose_kept_choice(Warnings& warnings, std::string_view name, double kept, double fresh,
                          bool is_poor) {
  if (is_poor)
    warnings.add(
        "The run keeps the {} of its checkpoint, {:.3g} in SI units, but the case up to the "
        "new end calls for {:.3g}. Compare with a run that starts afresh.",
        name, kept, fresh);
}

}  // namespace fieldline
