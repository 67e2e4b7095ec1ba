#pragma once

#include "problems/maxwell/setup.hpp"
#include "run/stepper.hpp"

namespace fieldline {

struct MaxwellFindings;

/// The solver of one excitation, with its initial fields and its sources. It leaves its end to a subclass.
class MaxwellRun : public Stepper {
 public:
  MaxwellRun(const MaxwellSetup& its_setup, const MaxwellExcitation& its_excitation);

  [[nodiscard]] Moment now() const override { return {solver.steps(), solver.time()}; }
  [[nodiscard]] double time_step() const override { return setup.schedule.time_step; }
  void advance(Moment until, const std::function<void()>& pause) override;
  void serialize(Archive& archive) override { solver.serialize(archive); }

  /// Whether there are results by frequency, which need the whole pulse.
  [[nodiscard]] bool has_sweep() const;
  /// Whether Fourier sums take the present fields.
  [[nodiscard]] bool is_at_sweep_sample() const { return solver.steps() % setup.schedule.sweep_stride == 0; }
  [[nodiscard]] double sweep_interval() const { return setup.schedule.sweep_stride * time_step(); }
  /// Turns the sums of a sampler at a frequency into the amplitudes for sources of unit strength.
  [[nodiscard]] Complex sweep_scale(double frequency) const;

  const MaxwellSetup& setup;
  const MaxwellExcitation& excitation;
  dg::Solver solver;
};

/// The run with all its observers, in stepper.cpp. Its report sets the `findings`, and leaves out the
/// resonances, and in a case with ports the results by frequency.
[[nodiscard]] std::unique_ptr<Stepper> start_maxwell(const MaxwellSetup& setup,
                                                     const MaxwellExcitation& excitation,
                                                     MaxwellFindings& findings);

}  // namespace fieldline
