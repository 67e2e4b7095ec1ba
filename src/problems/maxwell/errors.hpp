#pragma once

// A level of a `maxwell` case is an order. Finer levels also have smaller elements at the sharp edges of
// walls.

#include "problems/maxwell/setup.hpp"
#include "run/time_loop.hpp"

namespace fieldline {

[[nodiscard]] Resolution resolution_of(const MaxwellSetup& setup, const Section& root);

/// Those that no order changes: of the shape, the PML, the end of the run and the fit of the resonances.
void add_maxwell_errors(Result& result, const MaxwellSetup& setup, double tail_error);

void derive_maxwell_errors(Result& result);

}  // namespace fieldline
