#pragma once

#include "base/packer.hpp"
#include "fieldline/case/result.hpp"
#include "problems/maxwell/setup.hpp"

namespace fieldline {

/// What one excitation gives at one frequency of the sweep. All of it is linear in the sources.
struct SweepFields {
  std::vector<dg::Phasors> far_surface = {};
  std::vector<std::vector<dg::Phasors>> probes = {};  ///< at their locations, with the incident waves
  std::vector<dg::Phasors> section = {};              ///< at the one frequency that is pictured
  std::vector<Complex> port_spectra = {};             ///< of the ports' signals, one port after another

  void add(Complex factor, const SweepFields& other);
};

void serialize(Members& members, SweepFields& fields);

/// Adds the far fields and the probes of one frequency to `numbers`, and their tables and figures to the
/// result.
void report_fields(const MaxwellSetup& setup, const MaxwellExcitation& excitation, int index,
                   const SweepFields& fields, std::optional<FeedPower> feed, Json& numbers, Result& result);

}  // namespace fieldline
