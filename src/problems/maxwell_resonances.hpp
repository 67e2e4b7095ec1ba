#pragma once

#include "problems/maxwell_probes.hpp"

namespace fieldline {

/// Listens to the ring-down at some points of the probes or, without any, of the mesh.
class RingDown {
 public:
  RingDown(const dg::Solver& solver, const dg::Model& model, const dg::Scheme& scheme,
           std::span<const MaxwellProbe> probes, Band band, double interval);

  void sample();
  /// Analyses the record so far, and says whether all that is strong in it is explained.
  bool resolve();
  /// Of the last analysis.
  [[nodiscard]] const std::vector<Resonance>& resonances() const { return found_.resonances; }
  [[nodiscard]] Json report(Result& result, const MaxwellExcitation& excitation) const;

 private:
  const dg::Model& model_;
  dg::Scheme scheme_;
  Band band_;
  double interval_;
  dg::Sampler sampler_;
  std::vector<std::vector<double>> signals_;
  Inversion found_;
};

}  // namespace fieldline
