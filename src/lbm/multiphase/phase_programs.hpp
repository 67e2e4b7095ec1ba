#pragma once

#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {

#include "lbm/kernels/phase_layout.h"

template <class scalar>
struct MixtureOf {
#include "lbm/physics/mixture.h"
};

/// Names the kernels of two phases that are built for each instruction set.
struct PhaseFamily;
struct InterfaceFamily;

[[nodiscard]] constexpr int stages_of(int kind) { return kind == FREE_ENERGY || kind == PHASE_FIELD ? 3 : 2; }

// All need the definitions of `bulk_program`, with 9 or 19 directions and without 16-bit storage.

/// `run_stage`; on the CPU also `merge_stages`.
[[nodiscard]] Program phase_bulk_program();
/// The kernels of phase_border.h and phase_views.h.
[[nodiscard]] Program phase_cell_program();
/// The same two for a phase field. The latter has those of interface_border.h in place of phase_border.h.
[[nodiscard]] Program interface_bulk_program();
[[nodiscard]] Program interface_cell_program();

}  // namespace fieldline::lbm
