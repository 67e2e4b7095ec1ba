#pragma once

#include "problems/maxwell/setup.hpp"

namespace fieldline {

/// Listens to the ring-down at some points of the probes or, without any, of the mesh.
class RingDown {
 public:
  /// Samples are `interval` seconds apart.
  RingDown(const dg::Solver& solver, const MaxwellSetup& setup, double interval);

  void sample();
  void serialize(Archive& archive) { archive.keep("ring_down", signals_); }
  /// Of the record so far.
  [[nodiscard]] Inversion analyse(Band band) const;

 private:
  double interval_, noise_;
  dg::Sampler sampler_;
  std::vector<std::vector<double>> signals_;
};

/// What a run until `end` has found, with the Q of each. For a closed model with loss this makes a second run
/// without the loss, which shows how much of each decay is the method's own.
[[nodiscard]] Json report_resonances(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                                     const Inversion& found, double end, Result& result,
                                     const Progress& progress, Checkpoints& checkpoints);

}  // namespace fieldline
