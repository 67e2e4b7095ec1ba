#pragma once

#include <type_traits>

#include "fieldline/device/program.hpp"

namespace fieldline::lbm {

#include "lbm/kernels/layout.h"

/// The CPU takes this many cells of a row at a time.
inline constexpr int tile_cells = 16;

/// The type that populations of the type `Stored` are computed in.
template <class Stored>
using Arithmetic = std::conditional_t<sizeof(Stored) == sizeof(double), double, float>;

/// Names the kernels that are built for each instruction set.
struct RowFamily;

// All need the definitions Q, stored and slot_index.

/// The files of the collision and the addressing, and then these, as "folder/name".
[[nodiscard]] Program program_with(std::vector<const char*> names);
/// `collide_and_stream`; on the CPU also `merge_steps`.
[[nodiscard]] Program bulk_program();
/// The kernels of border.h, leaks.h, links.h, fields.h and totals.h.
[[nodiscard]] Program cell_program();

}  // namespace fieldline::lbm
