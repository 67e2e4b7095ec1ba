#pragma once

// The energy of a `maxwell` run: its history, and what it tells of the run's health.

#include "case/time_series.hpp"
#include "problems/maxwell/setup.hpp"

namespace fieldline {

class EnergyWatch {
 public:
  EnergyWatch(const dg::Solver& solver, const MaxwellSetup& setup, const MaxwellExcitation& excitation);

  /// Throws RunError where the fields blow up.
  void measure();
  /// Measures fields that were set, whose energy tells nothing of the stability.
  void accept_change();
  void serialize(Archive& archive);
  /// Adds the history and warnings to the result, and returns `energy_j`.
  Json report(Result& result) const;

  [[nodiscard]] int measured_at() const { return measured_at_; }
  [[nodiscard]] bool is_due() const { return solver_.steps() - measured_at_ >= least_steps_between; }
  /// Outside the layer.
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
  int measured_at_ = 0;
  dg::Energy initial_;
  double present_ = 0, electric_ = 0, peak_ = 0, of_waves_ = 0;
  double whole_peak_ = 0;         ///< with the layer
  std::optional<double> driven_;  ///< that peak, until the sources end
  double left_by_sources_ = 0;
  double last_inspected_ = 0;
  int rough_rises_ = 0;  ///< in a row
};

}  // namespace fieldline
