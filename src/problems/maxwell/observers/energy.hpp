#pragma once

// The energy of a `maxwell` run: its history, and what it tells of the run's health.

#include "problems/maxwell/run.hpp"

namespace fieldline {

class EnergyMonitor final : public Observer {
 public:
  explicit EnergyMonitor(const MaxwellRun& run);

  /// A measurement costs as much as a step, so it has a history of its own, with fewer rows.
  void sample() override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

  /// Unless that has been done at this step. Throws RunError where the fields blow up.
  void measure();
  /// Measures fields that were set, whose energy tells nothing of the stability.
  void accept_change();

  [[nodiscard]] Json summary() const;
  [[nodiscard]] bool is_current() const { return measured_at_ == solver_.steps(); }
  /// Outside the PML.
  [[nodiscard]] double present() const { return present_; }
  /// The peak of twice the smaller of the electric and the magnetic energy, which a dipole's near field
  /// hardly raises.
  [[nodiscard]] double of_waves() const { return of_waves_; }
  /// Whether a picture of E would show the fields: they have not died away, and are not all in H.
  [[nodiscard]] bool is_electric() const {
    return electric_ >= 0.4 * present_ && present_ >= 0.01 * of_waves_;
  }

 private:
  static constexpr int least_steps_between = 20;

  void require_stable(double whole);

  const dg::Solver& solver_;
  const MaxwellSetup& setup_;
  const MaxwellExcitation& excitation_;
  TimeSeries history_;
  int measured_at_ = -1;
  dg::Energy initial_;
  double present_ = 0, electric_ = 0, peak_ = 0, of_waves_ = 0;
  double whole_peak_ = 0;         ///< with the PML
  std::optional<double> driven_;  ///< that peak, until the sources end
  double left_by_sources_ = 0;
  double last_inspected_ = 0;
  int rough_rises_ = 0;  ///< in a row
};

}  // namespace fieldline
