#pragma once

// The permeabilities of two phases over their saturation.

#include "lbm/multiphase/coflow.hpp"
#include "problems/permeability/pore_space.hpp"
#include "run/resumable_job.hpp"

namespace fieldline {

class RelativePermeability {
 public:
  /// `saturations` and `[fluids]`
  [[nodiscard]] static KeyList keys();
  [[nodiscard]] static PoreFluids read_fluids(const Section& root);

  /// Refuses a lattice that two phases cannot have.
  RelativePermeability(const Section& root, const lbm::PermeationOptions& lattice);

  [[nodiscard]] bool is_wanted() const { return !saturations_.empty(); }
  [[nodiscard]] lbm::Footprint footprint(const DeviceInfo& device, const VoxelGrid& grid, int axis,
                                         double pores) const;

  /// `pores` lead through along the axis, with this permeability in m^2.
  void run(const Device& device, const Voxels& pores, int axis, double permeability, bool estimates,
           Result& result, const Progress& progress, Checkpoints& checkpoints) const;

 private:
  std::vector<double> saturations_;
  lbm::PermeationOptions lattice_;
  lbm::CoflowOptions options_;
};

}  // namespace fieldline
