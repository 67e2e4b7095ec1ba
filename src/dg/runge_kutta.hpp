#pragma once

#include "dg/engine.hpp"

namespace fieldline::dg {

/// The fields, and the Runge-Kutta methods that advance them.
class RungeKutta {
 public:
  RungeKutta(Engine& engine, double time_step);

  void advance(int count);
  /// As Solver's. It leaves out conduction.
  [[nodiscard]] double phase_per_step() const;
  [[nodiscard]] double time() const { return steps * time_step_; }
  [[nodiscard]] int stage_count() const;
  [[nodiscard]] std::size_t device_bytes() const;
  /// Brings the ghosts of the sheets up to the present fields.
  void refresh_sheets() const;
  [[nodiscard]] double numerical_loss() const { return engine_.numerical_loss(fields, next_, residual_); }

  Reals fields;
  int steps = 0;

 private:
  /// Each takes the place of its first stage among the times of the signals.
  void step_in_two_registers(int moment);
  void step_classically(int moment);
  /// In local_steps.cpp.
  void advance_locally(int count);
  void step_levels(int moment, int level);

  Engine& engine_;
  double time_step_;
  Reals next_, residual_, trial_;
};

}  // namespace fieldline::dg
