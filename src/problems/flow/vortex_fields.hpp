#pragma once

#include "problems/common/lattice_fields.hpp"

namespace fieldline {

/// Adds the `wanted` ones of the vorticity and the Q criterion to the piece of a lattice. They are
/// differences of the velocity, which are central but at walls. All ranks call it, and `solver` must outlive
/// the piece.
void add_vortex_fields(GridPiece& piece, const lbm::Solver& solver, const std::vector<std::string>& wanted,
                       Precision precision, const RowReader& read);

}  // namespace fieldline
