#pragma once

// The observers of a `maxwell` run that only add to its report. Each is left out where the case has no use
// for it.

#include "problems/maxwell/observers/energy.hpp"
#include "problems/maxwell/observers/sweep_sums.hpp"

namespace fieldline {

void add_pml_monitor(Observers& observers, const MaxwellRun& run, SweepSums& sums);
void add_probe_observers(Observers& observers, const MaxwellRun& run);
/// For a run without a sweep. `energy` must be sampled first.
void add_section(Observers& observers, const MaxwellRun& run, const EnergyMonitor& energy);

}  // namespace fieldline
