#pragma once

#include "fieldline/case/result.hpp"

namespace fieldline {

/// Gives rows as `lbm::Flow::read_rows` does.
using RowReader = std::function<std::vector<double>(int first, int count, bool has_entropy)>;

/// The `wanted` ones of pressure, velocity, alpha and entropy, and which cells are fluid. `fluid` must
/// outlive the piece.
[[nodiscard]] GridPiece lattice_piece(const Voxels& fluid, const std::vector<std::string>& wanted,
                                      Precision precision, RowReader read);

}  // namespace fieldline
