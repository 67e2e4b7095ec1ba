#include "run/time_loop.hpp"

#include "run/time_keys.hpp"

namespace fieldline {

TimeLoop::TimeLoop(std::unique_ptr<Stepper> stepper, Checkpoints& checkpoints, Observers more)
    : stepper_(std::move(stepper)), checkpoints_(checkpoints) {
  stepper_->add_observers(observers_);
  std::ranges::move(more, std::back_inserter(observers_));
  series_ = TimeSeries(read(true));
  kept_ = checkpoints.keep([this](Archive& archive) {
    stepper_->serialize(archive);
    archive.members("run")("stride", stepper_->schedule.stride)("is_sampled", is_sampled_)("series", series_);
    for (const auto& observer : observers_) observer->serialize(archive);
  });
  checkpoints.end_restoring();
  if (is_sampled_ && is_averaged()) series_.miss_start_of_average();
  if (!is_averaged()) series_.restart_average(std::nullopt);  // one that the checkpoint had found
  if (!std::exchange(is_sampled_, true) && stepper_->schedule.samples_start) sample();
}

std::vector<Reading> TimeLoop::read(bool reads_all) const {
  std::vector<Reading> all;
  for (const auto& observer : observers_)
    if (reads_all || observer->has_history)
      for (Reading& reading : observer->read().all)
        all.emplace_back(std::move(reading)).has_history = observer->has_history;
  return all;
}

void TimeLoop::sample() {
  if (is_at_stride())
    for (const auto& observer : observers_) observer->sample();
  series_.record(stepper_->now().time, read(is_averaged()), is_averaged());
  if (is_at_stride())
    for (const auto& observer : observers_) observer->review(series_);
}

void TimeLoop::read_again() {
  if (series_.ends_at(stepper_->now().time))
    series_.record(stepper_->now().time, read(is_averaged()), is_averaged());
}

void TimeLoop::advance_towards(Moment goal, const std::function<void()>& pause) {
  const Schedule& schedule = stepper_->schedule;
  const bool was_averaged = is_averaged();
  goal = earlier(goal, {(stepper_->now().step / schedule.stride + 1) * schedule.stride});
  stepper_->advance(was_averaged ? goal : earlier(goal, schedule.average_from), pause);
  if (is_at_stride() || is_averaged() != was_averaged) sample();
}

void TimeLoop::run(Result& result, const Progress& progress) {
  Moment end = stepper_->end();
  if (const Moment now = stepper_->now(); now.step > end.step || now.time > end.time * (1 + 1e-9))
    refuse_early_end(checkpoints_, now.time);
  for (; !stepper_->now().has_reached(end); end = stepper_->end()) {
    Moment next = end;
    for (const auto& observer : observers_) {
      if (stepper_->now().has_reached(observer->next_event())) observer->on_event(result);
      next = earlier(next, observer->next_event());
    }
    if (next.time > end.time * (1 - 1e-9))
      next.time = end.time;  // or else a step of next to no length follows
    advance_towards(next, [&] { checkpoints_.pause(result.steps + stepper_->now().step); });
    stepper_->show_progress(progress, end);
  }
}

void TimeLoop::report(Result& result, bool goes_on) {
  TimeSeries series = goes_on ? series_ : std::move(series_);
  series.record(stepper_->now().time, read(true), is_averaged());
  result.steps += stepper_->now().step;
  stepper_->report(result);
  stepper_->diagnose(result);
  if (!series.is_empty()) result.results.update(series.results());
  if (estimates && !series.is_empty()) result.errors.update(series.errors(stepper_->schedule.may_be_chaotic));
  if (Table history = series.history(stepper_->schedule.history); history.columns.size() > 1)
    result.tables.push_back(std::move(history));
  for (const auto& observer : observers_) observer->report(result, series);
  series.plot(result, stepper_->schedule.subject, stepper_->schedule.unplotted);
}

void SteppedJob::run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) {
  describe(result);
  TimeLoop loop(start(), checkpoints);
  loop.estimates = estimates;
  loop.run(result, progress);
  loop.save_end(result);
  loop.report(result);
  conclude(result);
}

}  // namespace fieldline
