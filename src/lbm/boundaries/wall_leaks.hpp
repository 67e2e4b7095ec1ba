#pragma once

// Interpolated walls lose or gain mass. Each link gives its leak back to its cell at once, which conserves
// mass but is of first order: much of a leak is flow that runs along the wall between the steps of its
// staircase. So each also keeps a source, its mean leak less that of its neighbourhood. These sources add up
// to nothing, or at a modelled wall to the opposite of what its slip pumps into the fluid.

#include "lbm/boundaries/link_table.hpp"

namespace fieldline::lbm {

/// The leaking links of a rank, by their neighbourhoods: wall cells that are connected within a block of the
/// grid.
[[nodiscard]] Host::Leaks find_wall_leaks(const Device& device, const Domain& domain, const CellTable& table,
                                          Precision precision);

}  // namespace fieldline::lbm
