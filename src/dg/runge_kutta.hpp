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

  Reals fields;
  int steps = 0;

 private:
  /// Each takes the place of its first stage among the times of the signals.
  void step_in_two_registers(int moment);
  void step_classically(int moment);

  Engine& engine_;
  double time_step_;
  Reals next_, residual_, trial_;
};

}  // namespace fieldline::dg
