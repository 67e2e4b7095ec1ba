#pragma once

#include "fieldline/case/result.hpp"

namespace fieldline {

/// Gives rows as `lbm::Flow::read_rows` does: the pressure, the velocity, and at least with `has_extras` two
/// more.
using RowReader = std::function<std::vector<double>(int first, int count, bool has_extras)>;

/// The `wanted` ones of pressure, velocity and the two `extras`, and which cells are fluid. `fluid` must
/// outlive the piece.
[[nodiscard]] GridPiece lattice_piece(const Voxels& fluid, const std::vector<std::string>& wanted,
                                      Precision precision, RowReader read,
                                      std::array<std::string_view, 2> extras = {"alpha", "entropy"});

}  // namespace fieldline
