#include "study/averaging.hpp"

#include "run/sampling_error.hpp"

namespace fieldline {
namespace {

constexpr double usual_mean_accuracy = 0.05;
/// In time scales: three periods of a wake, and the bounds on a length.
constexpr double least_window = 15, most_usual_length = 500, most_length = 1e5;
constexpr int least_samples = 48;
/// Standard deviations of a trend. Dropping an average takes more than delaying one.
constexpr double delaying = 2.5, dropping = 6;
/// Of a quantity. A growth above this is no rounding.
constexpr double least_growth = 1e-5;
/// Of the time, from one review to the next.
constexpr double growth = 1.04;

/// A run would stop where one count of batches agrees by chance, so it takes the worst of several.
double error_of_settled_mean(std::span<const double> signal) {
  return std::max({error_of_mean(signal, 5), error_of_mean(signal, 8), error_of_mean(signal, 13)});
}

}  // namespace

Averaging::Averaging(Stepper& stepper, const Accuracy& accuracy, Rule rule)
    : stepper_(stepper),
      accuracy_(accuracy),
      rule_(std::move(rule)),
      goal_(accuracy.goal.value_or(usual_mean_accuracy) / 2),
      least_window_(std::max(least_window * rule_.time_scale,
                             least_samples * stepper.schedule.stride * stepper.time_step())) {
  accuracy_.is_given = accuracy.is_given && accuracy.goal;
  accuracy_.goal = 2 * goal_;
}

/// Probes are left out of trends: among their many noisy signals, one would always seem to have one.
RelativeError Averaging::worst(const TimeSeries& series, double from, const TimeSeries::Statistic& statistic,
                               bool counts_probes) const {
  Result sample;
  sample.results = series.statistic(from, magnitude_of);
  sample.errors = series.statistic(from, statistic);
  if (!counts_probes) sample.errors.erase("probes");
  return worst_error(sample, rule_.judged);
}

bool Averaging::drifts(const TimeSeries& series, double from, double significance, double tolerance) const {
  return worst(series, from, growth_of).size > least_growth ||
         worst(series, from, [&](std::span<const double> signal) {
           return drift_of(signal, significance);
         }).size > tolerance;
}

void Averaging::find_start(TimeSeries& series) {
  const Moment now = stepper_.now();
  // What has no history needs a window after the start.
  const double last_start = rule_.end.value_or(Bounds::infinity) - least_window_;
  const bool is_last = next_review_ > last_start, is_forced = is_last && rule_.is_needed;
  if (const auto from = series.averaged_from()) {
    if (is_forced || !drifts(series, *from, dropping, goal_)) return;
    series.restart_average(std::nullopt);
    stepper_.schedule.average_from = {};
    rule_.drop();
  }
  const double from = now.time - std::max(least_window_, now.time / 3);
  if (from < (is_forced ? 0 : rule_.earliest)) return;
  swings_ = worst(series, from, swing_of, true).size > chaotic_swing;
  if (!(rule_.is_wanted || swings_) || now.time > last_start) return;
  if (!is_forced && drifts(series, from, delaying, is_last ? goal_ : goal_ / 4)) return;
  series.restart_average(from);
  stepper_.schedule.average_from = {now.step};
}

double Averaging::length() const {
  const Moment from = stepper_.schedule.average_from, now = stepper_.now();
  return now.has_reached(from)
             ? static_cast<double>(now.step - from.step) * stepper_.time_step() / rule_.time_scale
             : 0;
}

void Averaging::review(TimeSeries& series) {
  const double time = stepper_.now().time;
  if (time < next_review_) return;
  next_review_ = std::max(growth * time, time + rule_.time_scale);
  if (rule_.finds_start) find_start(series);
  error_ = {Bounds::infinity};
  if (const auto from = series.averaged_from(); from && length() * rule_.time_scale >= least_window_)
    error_ = worst(series, *from, error_of_settled_mean, true);
}

bool Averaging::is_done() const {
  const Moment now = stepper_.now();
  if (rule_.finds_start && !now.has_reached(stepper_.schedule.average_from)) return now.time > rule_.latest;
  return error_.size <= goal_ ||
         (std::isfinite(error_.size) && length() > (accuracy_.is_given ? most_length : most_usual_length));
}

void Averaging::show_progress(const Progress& progress) const {
  const bool has_begun = stepper_.now().has_reached(stepper_.schedule.average_from);
  progress.part(0, 1, has_begun ? "averaging" : "settling")
      .report(std::pow(goal_ / std::max(goal_, error_.size), 2));
}

void Averaging::serialize(Archive& archive) {
  Members members = archive.members("averaging");
  members("next_review", next_review_)("swings", swings_)("error", error_.size)("of", error_.quantity);

  if (rule_.finds_start) members("start", stepper_.schedule.average_from.step);
}

void Averaging::report(Result& result, const TimeSeries& series) {
  const std::optional<double> from = series.averaged_from();
  if (!from && !rule_.end && is_done())
    result.missed.push_back(fmt::format(
        "the run has not settled after {:.4g} s, so it has no means; give time.end and time.average_from",
        stepper_.now().time));
  if (!from && rule_.end && (rule_.is_wanted || swings_))
    result.warn(
        {"The run ended before it had settled for long enough, so it has no means. Remove time.end to let it "
         "go on, or give time.average_from.",
         Severity::note});
  if (!from) return;
  if (rule_.finds_start) result.method["average_from_s"] = *from;
  if (result.errors.contains("mean"))
    result.errors["mean"] = series.statistic(*from, [](std::span<const double> signal) {
      return std::hypot(error_of_settled_mean(signal), drift_of(signal, dropping));
    });
  if (!rule_.end && error_.size > 2 * goal_ && std::isfinite(error_.size) && is_done())
    accuracy_.report_miss(result, error_,
                          !rule_.finds_start && drifts(series, *from, dropping, goal_)
                              ? "the average begins before the run has settled; remove time.average_from"
                              : "the average takes far longer; give `accuracy` or time.end to ask for that",
                          false);
}

}  // namespace fieldline
