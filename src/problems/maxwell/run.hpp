#pragma once

#include "problems/maxwell/setup.hpp"
#include "run/stepper.hpp"

namespace fieldline {

struct RingDownFit;

/// The solver of one excitation, with its initial fields and its sources. It leaves its end to a subclass.
class MaxwellRun : public Stepper {
 public:
  MaxwellRun(const MaxwellSetup& its_setup, const MaxwellExcitation& its_excitation,
             std::shared_ptr<const dg::Model> model, double step);

  [[nodiscard]] Moment now() const override { return {solver.steps(), solver.time()}; }
  [[nodiscard]] double time_step() const override { return time_step_; }
  void advance(Moment until, const std::function<void()>& pause) override;
  void serialize(Archive& archive) override { solver.serialize(archive); }

  /// Whether there are results by frequency, which need the whole pulse.
  [[nodiscard]] bool has_sweep() const;
  /// Turns the sums of a sampler at a frequency into the amplitudes for sources of unit strength.
  [[nodiscard]] Complex sweep_scale(double frequency) const;

  const MaxwellSetup& setup;
  const MaxwellExcitation& excitation;
  dg::Solver solver;

 private:
  double time_step_;
};

/// The run with all its observers, in stepper.cpp. Its report sets `fit`, and leaves the list of the
/// resonances empty.
[[nodiscard]] std::unique_ptr<Stepper> start_maxwell(const MaxwellSetup& setup,
                                                     const MaxwellExcitation& excitation, RingDownFit& fit);

}  // namespace fieldline
