#pragma once

#include "problems/maxwell/run.hpp"

namespace fieldline {

struct RingDownFit : Inversion {
  double end = 0;           ///< of the record, in seconds
  double missing_time = 0;  ///< where that is too short for a fit
  bool was_set = false;     ///< by a caller, so that a second run cannot repeat it
};

void serialize(Members& members, RingDownFit& fit);

/// Listens to the ring-down at some points of the probes or, without any, of the mesh.
class RingDown final : public Observer {
 public:
  explicit RingDown(const MaxwellRun& run);

  void sample() override;
  void serialize(Archive& archive) override { archive.members("ring_down")("signals", signals_); }
  void begin_anew() { signals_.clear(); }
  /// Of the record so far.
  [[nodiscard]] RingDownFit analyse(Band band) const;

 private:
  const MaxwellRun& run_;
  dg::Sampler sampler_;
  std::vector<std::vector<double>> signals_;
};

/// What a run has found, with the Q of each. For a closed model with loss this makes a second run
/// without the loss, which shows how much of each decay is the method's own.
[[nodiscard]] Json report_resonances(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                                     const RingDownFit& found, Result& result, const Progress& progress,
                                     Checkpoints& checkpoints);

}  // namespace fieldline
