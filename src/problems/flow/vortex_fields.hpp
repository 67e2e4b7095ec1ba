#pragma once

#include "problems/common/lattice_fields.hpp"

namespace fieldline {

/// Adds the `wanted` ones of the vorticity and the Q criterion to the piece of a lattice on one rank. They
/// are differences of the velocity, which are central but at walls. `domain` must outlive the piece.
void add_vortex_fields(GridPiece& piece, const lbm::Domain& domain, const std::vector<std::string>& wanted,
                       Precision precision, RowReader read);

}  // namespace fieldline
