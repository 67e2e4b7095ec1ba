#pragma once

#include "problems/maxwell/observers/resonances.hpp"
#include "problems/maxwell/sweep_fields.hpp"

namespace fieldline {

/// What the run of one excitation leaves for its job to report.
struct MaxwellFindings {
  RingDownFit fit;
  std::vector<SweepFields> sweep;  ///< in a case with ports
  double tail_error = 0;           ///< the largest of all runs so far
};

}  // namespace fieldline
