#pragma once

// The picture of a `maxwell` run: the electric field on a plane through the volume.

#include "geometry/volume/cut_volume.hpp"
#include "problems/maxwell/observers/energy.hpp"

namespace fieldline {

/// It shows the amplitude at the last frequency of a sweep, or else the last fields that were worth a
/// picture.
class MaxwellSection final : public Observer {
 public:
  /// `energy` must be sampled first.
  MaxwellSection(const MaxwellRun& run, const EnergyMonitor& energy);

  void sample() override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  const MaxwellRun& run_;
  const EnergyMonitor& energy_;
  const dg::Model& model_;
  std::vector<double> frequencies_;  ///< one or none
  int axis_;
  double position_;
  VolumeCut cut_;
  dg::Sampler sampler_;
  double time_ = 0;
};

}  // namespace fieldline
