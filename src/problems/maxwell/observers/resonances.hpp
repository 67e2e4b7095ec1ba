#pragma once

#include "problems/maxwell/run.hpp"

namespace fieldline {

struct RingDownFit : Inversion {
  double end = 0;           ///< of the record, in seconds
  double missing_time = 0;  ///< where that is too short for a fit
  bool was_set = false;     ///< by a caller, so that a second run cannot repeat it
  /// Signals from all over the volume, for the filters that part the modes: from this step on, and so many
  /// apart.
  std::vector<std::vector<double>> record = {};
  int first_step = 0, stride = 1;
  std::map<std::string, Memory> first_state = {};  ///< at that step. Checkpoints lack it
};

void serialize(Members& members, RingDownFit& fit);

/// Listens to the ring-down at some points of the probes or, without any, of the mesh.
class RingDown final : public Observer {
 public:
  explicit RingDown(const MaxwellRun& run);

  void sample() override;
  void serialize(Archive& archive) override {
    archive.members("ring_down")("signals", signals_)("spread", spread_);
  }
  void begin_anew() {
    signals_.clear();
    spread_.record.clear();
  }
  /// Of the record so far.
  [[nodiscard]] RingDownFit analyse(Band band) const;

 private:
  const MaxwellRun& run_;
  dg::Sampler sampler_, spread_sampler_;
  std::vector<std::vector<double>> signals_;
  RingDownFit spread_;  ///< only its record
};

/// What a run has found, with the Q and the shape of each.
[[nodiscard]] Json report_resonances(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                                     const RingDownFit& found, Result& result, const Progress& progress,
                                     Checkpoints& checkpoints);

}  // namespace fieldline
