#include "problems/maxwell/schedule.hpp"

#include "problems/common/choices.hpp"
#include "run/moment.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

const IntegerKey order_key{{.name = "order",
                            .fallback = "3",
                            .range = {1, MaxwellSchedule::highest_order},
                            .help = "Degree of the polynomials in each element."}};
const TextKey precision_key{{.name = "precision",
                             .fallback = "\"double\"",
                             .choices = {"single", "double"},
                             .help = "Single takes half the memory and time, and gives about five digits."}};
const TextKey flux_key{{.name = "flux",
                        .fallback = "\"upwind\"",
                        .choices = choices_of(dg::flux_names),
                        .help = "The central flux conserves energy, but leaves spurious modes undamped."}};

const TextKey integrator_key{
    {.name = "integrator",
     .fallback = "\"low-storage\"",
     .choices = choices_of(dg::integrator_names),
     .help = "Two Runge-Kutta methods of order 4, or Euler's. The first is the fastest."}};
const NumberKey tolerance_key{{.name = "tolerance",

                               .range = {1e-20, 0.1},
                               .help = "Fraction of the peak energy at which the fields have died away. By "
                                       "default 1e-7, or less for a tight `accuracy`, and a sweep ends as "
                                       "soon as its predicted ring-down is as good."}};

const BooleanKey local_key{
    {.name = "local_steps",
     .help =
         "By default small elements take shorter steps than large ones, unless `step` or `steps` is given."}};

constexpr double samples_per_period = 8;  // of the highest frequency in a pulse

/// By Weyl's law, in modes per hertz.
double mode_density(const dg::Model& model, double frequency) {
  double density = 0;
  for (const int element : model.elements_outside_pml()) {
    const double volume = std::abs(model.mesh().straight_chart(element).determinant()) / 6;
    if (!model.material(element).is_inert)
      density += 8 * pi * volume / std::pow(model.material(element).speed(), 3);
  }
  return density * frequency * frequency;
}

}  // namespace

const TableKey MaxwellSchedule::time_key = TimeSpan::table(
    TimeSpan::Ending::automatic, {&integrator_key, &tolerance_key, &local_key},
    "The span of the run. Without an end it lasts until the resonances are resolved or the fields have died "
    "away. The step must not exceed the stable one, which is the default, and shrinks to fit `end`.");

KeyList MaxwellSchedule::scheme_keys() { return {&order_key, &precision_key, &flux_key}; }

int MaxwellSchedule::given_order(const Section& root) { return root[order_key]; }
bool MaxwellSchedule::has_order(const Section& root) { return root.is_given(order_key); }

dg::Scheme read_maxwell_scheme(const Section& root, const Device& device) {
  const int order = root[order_key] + root.level();
  if (order < 1) root.fail(&order_key, "there is no lower order");
  // A companion of a low order has an error far above the rounding.
  const Precision precision = read_precision(root, precision_key, device);
  return {std::min(order, MaxwellSchedule::highest_order),
          root.level() < 0 && order <= 3 ? Precision::float32 : precision,
          read_choice<dg::Flux>(root, flux_key),
          read_choice<dg::Integrator>(root[MaxwellSchedule::time_key], integrator_key)};
}

MaxwellSchedule::MaxwellSchedule(const Section& root, const Section& output,
                                 const std::shared_ptr<const dg::Model>& model, const dg::Scheme& scheme,
                                 const MaxwellBands& bands, const MaxwellSources& sources)
    : span(root[time_key], output, TimeSpan::Ending::automatic) {
  const Section& time = span.time;
  const double highest = std::max(sources.highest_frequency, bands.resonances.value_or(Band()).to);
  choose_step(root, model, scheme, std::isinf(highest) ? bands.of_interest().value_or(Band()).to : highest);
  if (bands.resonances && scheme.flux == dg::Flux::central)
    root.fail(&flux_key, "the central flux leaves spurious modes among the resonances; remove this key");
  double quiet = 0;
  for (const MaxwellExcitation& excitation : sources.excitations)
    quiet = std::max(quiet, excitation.quiet_time);
  if (std::isinf(quiet) && bands.resonances)
    root.fail(&MaxwellBands::resonances_key,
              "a source with a `signal` never ends, so there is no ring-down; use `band`");

  double end = quiet;
  if (span.has_end()) {
    end = span.end.value_or(span.steps.value_or(0) * time_step);
  } else {
    // In free space few of the volume's modes ring.
    if (bands.resonances)
      end += bands.is_in_free_space
                 ? std::max(ample_record(*bands.resonances, 0) / 2, 1.5 * shortest_record(*bands.resonances))
                 : ample_record(*bands.resonances, mode_density(*model, bands.resonances->to));
    if (!bands.resonances || !bands.sweep.empty())
      tolerance =
          time.optional(tolerance_key)
              .value_or(std::min(1e-7, std::pow(Accuracy(root, std::nullopt).goal.value_or(1) / 10, 2)));
    if (tolerance && (std::isinf(quiet) || sources.initial || !model->has_loss()))
      time.fail(&TimeSpan::end_key, "this key is missing, and the fields would never die away, as {}; add it",
                model->has_loss() ? "they do not come from pulses alone" : "nothing absorbs them");
  }
  // The record begins at the first sample after the pulse.
  const double earliest = bands.resonances ? quiet + 1.2 * shortest_record(*bands.resonances) : 0;
  if (end < earliest)
    time.fail(nullptr,
              "the run ends at {:.4g} s, but resonances need {:.4g} s at least; remove `end` and `steps`",
              end, earliest);
  if (!bands.sweep.empty() && end < quiet)
    time.fail(nullptr,
              "the run ends at {:.4g} s, but the pulse lasts until {:.4g} s; remove `end` and `steps`", end,
              quiet);
  span.require_fit(end, time_step);

  steps = static_cast<int>(std::ceil(end / time_step * (1 - 1e-12)));
  stride =
      static_cast<int>(std::clamp(1 / (samples_per_period * highest * time_step), 1.0, 1 + steps / 16.0));
  if (span.steps || (span.end && span.step))
    while (steps % stride != 0) --stride;
  steps = pieces(steps, stride) * stride;
  if (span.end) time_step = end / steps;
  if (bands.sweep.empty()) return;
  // No frequency of the pulse may fold onto one of the sweep.
  sweep_stride =
      stride *
      std::max(1, static_cast<int>(0.9 / ((highest + std::ranges::max(bands.sweep)) * stride * time_step)));
  extrapolates = !time.has(tolerance_key);
}

void MaxwellSchedule::choose_step(const Section& root, const std::shared_ptr<const dg::Model>& model,
                                  const dg::Scheme& scheme, double highest) {
  const Section& time = span.time;
  const double longest =
      std::min(1 / (samples_per_period * highest), span.interval.value_or(Bounds::infinity));
  const bool is_local = !span.step && !span.steps && time.optional(local_key).value_or(true);
  if (std::optional<dg::LocalSteps> local =
          is_local ? dg::local_steps(model, scheme, longest) : std::nullopt) {
    stable = {local->seconds, local->element};
    levels = std::move(local->levels);
  } else {
    stable = time.within(&integrator_key, [&] { return dg::stable_step(model, scheme); });
  }
  time_step = root.level() == 0 ? span.step.value_or(stable.seconds) : stable.seconds;
  if (time_step > stable.seconds * 1.001)  // the message's own figure passes
    time.fail(&TimeSpan::step_key,
              "{:g} s is above the stable step of {:.4g} s, which {} sets; lower it, or remove this key",
              time_step, stable.seconds, model->mesh().describe(stable.element));
}

void MaxwellSchedule::serialize(Archive& archive, const Checkpoints& checkpoints) {
  const int given = steps;
  const double end = steps * time_step;
  Members members = archive.members("plan");
  members("time_step", time_step)("stride", stride)("steps", steps);
  if (archive.is_reading) {  // as in a checkpoint that has neither
    levels.clear();
    sweep_stride = stride;
  }
  members("levels", levels)("sweep_stride", sweep_stride);
  if (!archive.is_reading || !checkpoints.has_new_end()) return;
  has_new_end = true;
  steps = span.steps ? given : span.end ? steps_to_reach(end, time_step, checkpoints) : sample_at(end);
  require_later_end(checkpoints, steps, time_step);
}

int MaxwellSchedule::sample_at(double time) const {
  return stride * static_cast<int>(std::ceil(std::min(1.0 * most_steps, time / time_step) / stride));
}

}  // namespace fieldline
