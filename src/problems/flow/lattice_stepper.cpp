#include "problems/flow/lattice_stepper.hpp"

#include "lbm/flow/steady.hpp"
#include "run/result_packing.hpp"
#include "run/snapshots.hpp"

namespace fieldline {

class LatticeStepper::SteadyState final : public Observer {
 public:
  explicit SteadyState(LatticeStepper& stepper)
      : monitor(stepper.settings_.tolerance, stepper.plan_.scheme.storage), stepper_(stepper) {}

  void sample() override {
    const std::int64_t step = stepper_.now().step;
    if (step == 0) return;
    const lbm::Totals totals = stepper_.compare();
    if (step <= stepper_.plan_.ramp_steps) return;
    monitor.add(totals);
    changes_.add(static_cast<double>(step), monitor.change());
  }

  void serialize(Archive& archive) override {
    archive.members("steady")("curve", changes_);
    monitor.serialize(archive);
  }

  void report(Result& result, const TimeSeries& /*series*/) override {
    if (changes_.x.empty()) return;
    result.plots.push_back({"step", "relative_change", "velocity", Plot::Style::logarithmic, {changes_}});
    if (stepper_.plan_.scheme.storage != lbm::Storage::float16 && monitor.is_at_rounding() &&
        monitor.remaining() > 10 * stepper_.settings_.tolerance && monitor.remaining() < 1)
      result.warn(
          "Rounding stopped the flow up to {:.2g} % short of its steady state. A higher "
          "precision takes it further.",
          100 * monitor.remaining());
  }

  lbm::SteadyStateMonitor monitor;

 private:
  LatticeStepper& stepper_;
  Curve changes_;
};

LatticeStepper::LatticeStepper(const FlowRun& settings, const lbm::FlowPlan& plan, int sample_steps,
                               std::string unrest)
    : settings_(settings), plan_(plan), unrest_(std::move(unrest)) {
  // A steady flow is compared as often as sound crosses it, at an even step, as the lattice has a mode that
  // alternates.
  schedule.stride = settings.options.is_steady() ? 2 * std::max(16, static_cast<int>(plan.crossing_steps / 2))
                                                 : sample_steps;
  schedule.may_be_chaotic = may_be_chaotic(plan);
  if (const auto from = settings.span.average_from)
    schedule.average_from = Moment::nearest(std::max(*from, plan.time_step), plan.time_step);
}

bool LatticeStepper::is_steady() const {
  return steady_state_ != nullptr && steady_state_->monitor.is_steady();
}

Moment LatticeStepper::end() {
  if (averaging != nullptr && averaging->is_done()) return now();
  if (steady_state_ == nullptr) return {plan_.steps};
  if (is_steady()) return now();
  const lbm::SteadyStateMonitor& monitor = steady_state_->monitor;
  if (monitor.is_restless() || now().step > most_steps - schedule.stride)
    throw RunError(
        "the flow does not become steady: after {:.4g} s its velocity still changes by {:.2g} % in "
        "{:.3g} s. {}; give time.end in seconds, and time.average_from",
        now().time, 100 * monitor.change(), schedule.stride * time_step(), unrest_);
  return {};
}

void LatticeStepper::show_progress(const Progress& progress, Moment end) const {
  if (averaging != nullptr) return averaging->show_progress(progress);
  if (steady_state_ == nullptr) return Stepper::show_progress(progress, end);
  progress.part(0, 1, "settling").report(steady_state_->monitor.progress());
}

void LatticeStepper::add_observers(Observers& observers) {
  if (settings_.options.is_steady()) steady_state_ = &observers.add<SteadyState>(*this);
  if (settings_.fields.empty()) return;
  observers.add<Snapshots>(*this, settings_.span.interval,
                           [this](Result& result, std::optional<double> time, bool) {
                             GridField field = snapshot(result.precision);
                             field.step = time;
                             result.add(field);
                           });
}

}  // namespace fieldline
