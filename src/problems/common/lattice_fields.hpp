#pragma once

#include "fieldline/case/result.hpp"
#include "fieldline/lbm/solver.hpp"
#include "run/stepper.hpp"

namespace fieldline {

/// Of the rank's own rows. Gives them as `lbm::Flow::read_rows` does: the pressure, the velocity, and at
/// least with `has_extras` two more.
using RowReader = std::function<std::vector<double>(int first, int count, bool has_extras)>;

/// The `wanted` ones of pressure, velocity and the two `extras`, and which cells are fluid. One of several
/// levels also hides those that others show. `solver` must outlive the piece.
[[nodiscard]] GridPiece lattice_piece(const lbm::Solver& solver, const std::vector<std::string>& wanted,
                                      Precision precision, RowReader read,
                                      std::array<std::string_view, 2> extras = {"alpha", "entropy"});

/// For a caller that steps: the velocity, the pressure, any `extras`, the positions, and which cells are
/// fluid.
[[nodiscard]] std::vector<NamedField> lattice_fields(const lbm::Domain& domain, const RowReader& read,
                                                     std::span<const std::string_view> extras = {});

}  // namespace fieldline
