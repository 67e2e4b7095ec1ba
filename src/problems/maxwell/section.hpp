#pragma once

// The picture of a `maxwell` run: the electric field on a plane through the volume.

#include "geometry/volume/cut_volume.hpp"
#include "problems/maxwell/setup.hpp"

namespace fieldline {

class MaxwellSection {
 public:
  /// All must outlive it. With a frequency it shows the amplitude there, and else the last sample.
  MaxwellSection(const dg::Solver& solver, const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                 std::optional<double> frequency);

  /// For an amplitude, at even intervals.
  void sample();
  void serialize(Archive& archive);
  /// `scale` turns the sums into amplitudes.
  [[nodiscard]] Scene scene(Complex scale = 1) const;

 private:
  const dg::Solver& solver_;
  const dg::Model& model_;
  const MaxwellExcitation& excitation_;
  std::vector<double> frequencies_;  ///< one or none
  int axis_;
  double position_;
  VolumeCut cut_;
  dg::Sampler sampler_;
  double time_ = 0;
};

}  // namespace fieldline
