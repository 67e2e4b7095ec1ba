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

[[nodiscard]] constexpr int in_place_pattern(int step) { return step % 2 * (LOADS_SHIFTED | STORES_SHIFTED); }

/// The pass that comes `count` after one, in place, where a step has so many stages.
[[nodiscard]] constexpr Pass pass_after(Pass pass, int count, int stages) {
  if (count == 0) return pass;
  pass.steps += pieces(pass.stage + count, stages) - (pass.stage == STAGE_COLLIDE ? 0 : 1);
  pass.stage = (pass.stage + count) % stages;
  pass.pattern = in_place_pattern(pass.steps);
  return pass;
}

/// The border receives before the pass that follows a collision; `taken` passes of the same launch came
/// before it. Between launches, it has already done so where the collision ended a step.
[[nodiscard]] constexpr bool receives_before(const Pass& pass, int taken, int stages) {
  return stages == 1 ? taken > 0 : pass.stage == STAGE_COLLIDE + 1;
}

/// Names the kernels that are built for each instruction set.
struct RowFamily;

// All need the definitions Q, stored and slot_index.

/// The files that every lattice needs, and then these, as "folder/name".
[[nodiscard]] Program program_with(std::vector<const char*> names);
/// `collide_and_stream`; on the CPU also `merge_steps`.
[[nodiscard]] Program bulk_program();
/// The steps of a lattice that keeps moments. The CPU has none.
[[nodiscard]] Program moment_program();
/// All other kernels of one fluid.
[[nodiscard]] Program cell_program();

}  // namespace fieldline::lbm
