#pragma once

#include "problems/maxwell/observers/resonances.hpp"

namespace fieldline {

/// One excitation of a `maxwell` case, with all its observers. Its report sets `fit`, and leaves the list of
/// the resonances empty.
[[nodiscard]] std::unique_ptr<Stepper> start_maxwell(const MaxwellSetup& setup,
                                                     const MaxwellExcitation& excitation, RingDownFit& fit);

}  // namespace fieldline
