#pragma once

// The shapes of the modes that ring. The start of the ring-down runs once more, while a filter for each mode
// sums the whole state.

#include "problems/maxwell/observers/resonances.hpp"

namespace fieldline {

struct ModeShape {
  std::vector<dg::Phasors> fields;  ///< at some points
  double in_pml;                    ///< the fraction of its energy
  double numerical_decay;           ///< the part of its rate that the flux causes
  double leak;                      ///< of other modes into it
};

/// Whether so many more copies of the state fit on the device, on all ranks.
[[nodiscard]] bool has_memory_for_copies(const MaxwellRun& run, int copies);

/// For each of the resonances, if it is `wanted` and the ring-down can be repeated.
[[nodiscard]] std::vector<std::optional<ModeShape>> find_mode_shapes(
    const MaxwellSetup& setup, const MaxwellExcitation& excitation, const RingDownFit& found,
    std::span<const int> wanted, std::span<const Location> points, const Progress& progress,
    const std::function<void()>& pause);

}  // namespace fieldline
