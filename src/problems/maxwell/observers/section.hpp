#pragma once

// The pictures of a `maxwell` run: the electric field on a plane through the volume.

#include "fieldline/case/result.hpp"
#include "geometry/volume/cut_volume.hpp"
#include "problems/maxwell/setup.hpp"

namespace fieldline {

/// Its points are so few beside the unknowns that sampling them costs little beside a step.
class MaxwellSection {
 public:
  /// Through the structure where a port drives it, and else through the middle of the volume.
  [[nodiscard]] static MaxwellSection of_run(const MaxwellSetup& setup, const MaxwellExcitation& excitation);
  /// Through what differs from its surroundings: materials, and walls within the volume.
  [[nodiscard]] static MaxwellSection of_structure(const MaxwellSetup& setup,
                                                   const MaxwellExcitation& excitation);

  /// `what` begins its caption, and `subject` ends it.
  void show(std::span<const dg::Phasors> fields, const std::string& what, const std::string& subject,
            Result& result) const;

  VolumeCut cut;

 private:
  MaxwellSection(const dg::Model& model, int axis, double position);

  int axis_;
  std::string place_;
};

}  // namespace fieldline
