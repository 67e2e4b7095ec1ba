#pragma once

#include "problems/flow/run.hpp"
#include "study/averaging.hpp"

namespace fieldline {

/// What a flow of one phase and one of two share: they step to a given end, until they are steady, or until
/// their means are known.
class LatticeStepper : public Stepper {
 public:
  /// `unrest` begins a sentence on why the flow may not become steady.
  LatticeStepper(const FlowRun& settings, const lbm::FlowPlan& plan, int sample_steps, std::string unrest);

  [[nodiscard]] Moment now() const override { return {lattice().steps(), lattice().steps() * time_step()}; }
  [[nodiscard]] double time_step() const override { return plan_.time_step; }
  /// Throws RunError for a flow that does not become steady.
  [[nodiscard]] Moment end() override;
  void show_progress(const Progress& progress, Moment end) const override;
  /// To be called before any others are added.
  void add_observers(Observers& observers) override;

  [[nodiscard]] bool is_steady() const;

 protected:
  [[nodiscard]] virtual const lbm::Solver& lattice() const = 0;
  /// The totals, with their change since the last call.
  [[nodiscard]] virtual lbm::Totals compare() = 0;
  [[nodiscard]] virtual GridField snapshot(Precision precision) const = 0;

  const Averaging* averaging = nullptr;  ///< that ends the run

 private:
  class SteadyState;

  const FlowRun& settings_;
  const lbm::FlowPlan& plan_;
  std::string unrest_;
  const SteadyState* steady_state_ = nullptr;
};

}  // namespace fieldline
