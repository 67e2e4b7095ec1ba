#pragma once

// The one loop over time, for the command and for callers that step.

#include "run/resumable_job.hpp"
#include "run/stepper.hpp"

namespace fieldline {

class TimeLoop {
 public:
  /// Checkpoints hold the run while it lives, and one that is being resumed restores it. `more` are observers
  /// beside the stepper's own.
  TimeLoop(std::unique_ptr<Stepper> stepper, Checkpoints& checkpoints, Observers more = {});

  [[nodiscard]] Stepper& stepper() const { return *stepper_; }

  /// To the stepper's end. The observers' events go to `result`, which has the steps of any earlier runs.
  void run(Result& result, const Progress& progress);
  /// After that, for the last run of a case: a checkpoint from which a later end can follow.
  void save_end(const Result& result) const { checkpoints_.finish(result.steps + stepper_->now().step); }
  /// In place of `run`, without events and checkpoints: to the next sample, or to `goal` if that comes first.
  void advance_towards(
      Moment goal, const std::function<void()>& pause = [] {});
  /// After a field has been set.
  void read_again();

  /// Adds what the run has found. Unless it `goes_on`, this is the last call.
  void report(Result& result, bool goes_on = false);

  /// Whether the report has the errors that follow from the histories.
  bool estimates = false;

 private:
  [[nodiscard]] bool is_averaged() const {
    return stepper_->now().has_reached(stepper_->schedule.average_from);
  }
  [[nodiscard]] bool is_at_stride() const { return stepper_->now().step % stepper_->schedule.stride == 0; }
  [[nodiscard]] std::vector<Reading> read(bool reads_all) const;
  void sample();

  std::unique_ptr<Stepper> stepper_;
  Checkpoints& checkpoints_;
  Observers observers_;
  TimeSeries series_;
  bool is_sampled_ = false;  ///< at the present step, if that has a sample
  std::shared_ptr<void> kept_;
};

/// What a study of its error needs to know of a job.
struct Resolution {
  std::optional<double> measure;  ///< to which its error is in proportion; none where it has no other levels
  /// The accuracy that it is refined to by default, if the case has left the resolution open.
  std::optional<double> usual_goal;
  std::vector<Judged> judged;
  double quick_work = 0;   ///< the unknowns times the steps that take about a second on a CPU
  std::string limit = {};  ///< why there is no finer level, if there is none
  /// Of elements. A run that takes more is not refined unless an accuracy is given.
  double most_usual_updates = std::numeric_limits<double>::infinity();
  bool is_regular =
      true;  ///< or else a correction takes off most of its error, and the rest has no steady sign
};

/// A job that steps in time.
class SteppedJob : public ResumableJob {
 public:
  /// Its run at the start. Throws InputError where it has several. That must not outlive the job.
  [[nodiscard]] virtual std::unique_ptr<Stepper> start() = 0;
  /// What is known before the first step.
  virtual void describe(Result& result) const = 0;
  /// What follows from the report of its run.
  virtual void conclude(Result& /*result*/) {}

  /// None for a run of given steps.
  [[nodiscard]] virtual std::optional<Resolution> resolution() const = 0;
  /// Those that other levels do not show.
  virtual void add_own_errors(Result& result) const = 0;
  /// Those that follow from others, once the levels have been compared.
  virtual void derive_errors(Result& /*result*/) const {}
  /// May begin where a coarser job of its case has ended.
  virtual void start_from(const SteppedJob& /*coarser*/) {}

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override;

  bool estimates = false;        ///< its errors
  bool has_finer_level = false;  ///< that may start from it
  bool is_companion = false;
};

}  // namespace fieldline
