#pragma once

#include "lbm/lattice/device_lattice.hpp"

namespace fieldline::lbm {

/// Fills the ghosts of one level from another. Populations pass as records, which may go to other ranks. On
/// the coarse side, where there are fewer, their stress is scaled to the other level's step.
class Transfer {
 public:
  /// Both must outlive it.
  Transfer(const DeviceLattice& from, DeviceLattice& to, Role ghosts);

  void run();
  [[nodiscard]] std::size_t device_bytes() const;
  [[nodiscard]] std::size_t halo_bytes() const { return halo_.bytes(); }

 private:
  const DeviceLattice& from_;
  DeviceLattice& to_;
  bool is_to_fine_;
  bool has_pressure_ = false;     ///< on a link of a ghost
  Buffer<int> sources_, ghosts_;  ///< this rank's
  Host::CellSums sums_;           ///< of the records, for each ghost
  Reals records_;
  Halo halo_;
  HaloExchange exchange_;
};

}  // namespace fieldline::lbm
