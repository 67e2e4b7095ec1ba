#pragma once

// The S-parameters of a case with ports, and its fields while those are matched.

#include "problems/maxwell/sweep_fields.hpp"

namespace fieldline {

/// Adds the plots that lead the report, which are still empty.
void reserve_port_plots(const MaxwellSetup& setup, Result& result);

/// `runs` has the fields of each excitation at each frequency. Adds all results by frequency to those of the
/// sweep, and the Touchstone file.
void report_scattering(const MaxwellSetup& setup, std::span<const std::vector<SweepFields>> runs,
                       Result& result);

/// Where an excitation's results lie in a tree.
[[nodiscard]] Json& place_of(const MaxwellSetup& setup, const MaxwellExcitation& excitation, Json& tree);
/// Those that drive a mode which the case does not list have none.
[[nodiscard]] inline bool has_results(const MaxwellSetup& setup, const MaxwellExcitation& excitation) {
  return excitation.channel.value_or(-1) < setup.ports.listed;
}

}  // namespace fieldline
