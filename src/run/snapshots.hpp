#pragma once

#include "run/stepper.hpp"

namespace fieldline {

/// Writes the fields at the multiples of `output.interval`, and at the end.
class Snapshots final : public Observer {
 public:
  /// Gets a time where the fields form a series.
  using Writer = std::function<void(Result& result, std::optional<double> time, bool is_first)>;

  Snapshots(const Stepper& stepper, std::optional<double> interval, Writer write)
      : stepper_(stepper), interval_(interval), write_(std::move(write)) {
    if (interval && stepper.schedule.has_fixed_step) interval_ = std::max(*interval, stepper.time_step());
  }

  [[nodiscard]] Moment next_event() const override {
    return interval_ ? stepper_.moment_at(count_ * *interval_) : Moment();
  }
  void on_event(Result& result) override {
    write_(result, stepper_.now().time, count_ == 0);
    while (stepper_.now().has_reached(next_event())) ++count_;
  }
  void serialize(Archive& archive) override { archive.members("snapshots")("count", count_); }
  void report(Result& result, const TimeSeries& /*series*/) override {
    write_(result, count_ > 0 ? std::optional(stepper_.now().time) : std::nullopt, count_ == 0);
  }

 private:
  const Stepper& stepper_;
  std::optional<double> interval_;
  Writer write_;
  int count_ = 0;
};

}  // namespace fieldline
