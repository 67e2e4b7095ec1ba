#pragma once

// An average that finds its own start, and whose length follows from the accuracy.

#include "run/stepper.hpp"
#include "study/accuracy.hpp"

namespace fieldline {

/// The average begins once the last third of the run shows no drift, and covers that third too. It is dropped
/// if it later proves to drift. It is long enough when its sampling error is half the accuracy.
class Averaging final : public Observer {
 public:
  struct Rule {
    double time_scale = 0;            ///< in which the signals change, such as a length over a speed
    double earliest = 0, latest = 0;  ///< start; a run that finds its end gives up at the latter
    std::optional<double> end = {};   ///< of the run, where it is given
    bool finds_start = true;
    /// Otherwise only signals that swing get an average.
    bool is_wanted = true;
    /// It begins in time for the given end, settled or not, so that another run can be compared with it.
    bool is_needed = false;
    std::vector<Judged> judged = {};
    std::function<void()> drop = [] {};  ///< what else has been averaged
  };

  /// It sets the schedule of `stepper`, which has a fixed step.
  Averaging(Stepper& stepper, const Accuracy& accuracy, Rule rule);

  /// For a run without an end of its own.
  [[nodiscard]] bool is_done() const;
  void show_progress(const Progress& progress) const;

  void review(TimeSeries& series) override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  [[nodiscard]] RelativeError worst(const TimeSeries& series, double from,
                                    const TimeSeries::Statistic& statistic, bool counts_probes = false) const;
  [[nodiscard]] bool drifts(const TimeSeries& series, double from, double significance,
                            double tolerance) const;
  void find_start(TimeSeries& series);
  /// In time scales.
  [[nodiscard]] double length() const;

  Stepper& stepper_;
  Accuracy accuracy_;
  Rule rule_;
  double goal_;  ///< for the sampling error
  double least_window_;
  double next_review_ = 0;
  bool swings_ = false;
  RelativeError error_{Bounds::infinity};
};

}  // namespace fieldline
