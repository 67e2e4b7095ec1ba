#pragma once

// A potential at many points: the part that goes through skeletons.

#include "bem/compression/clusters.hpp"
#include "bem/compression/compressed_programs.hpp"
#include "bem/spaces/panel.hpp"

namespace fieldline::bem {

/// Lengths are in the panels' local coordinates, and so is the wavenumber.
class FarPotential {
 public:
  FarPotential(Arithmetic arithmetic, std::span<const Panel> panels, std::span<const Vec3> targets);

  [[nodiscard]] const ClusterTree& panel_tree() const { return panel_tree_; }
  [[nodiscard]] const ClusterTree& target_tree() const { return target_tree_; }
  /// For each leaf of targets, the leaves of panels that `sums` leaves out.
  [[nodiscard]] const Lists& near() const { return partition_.near; }

  /// For each target in the order of its tree, the value and with four `outputs` the gradient.
  [[nodiscard]] Vector sums(int outputs, int derivatives, const Options& options) const;

 private:
  Arithmetic arithmetic_;
  std::span<const Panel> panels_;
  std::span<const Vec3> targets_;
  ClusterTree panel_tree_, target_tree_;
  Partition partition_;
};

}  // namespace fieldline::bem
