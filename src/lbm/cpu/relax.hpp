#pragma once

// The physics of a stretch of cells, in SIMD lanes. It knows nothing of streaming and addressing.

#include "device/cpu/instruction_set.hpp"
#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {

template <class scalar>
struct ModelOf {
#include "lbm/physics/model.h"
};

/// Cells side by side, a multiple of a tile.
template <class Scalar>
struct Stretch {
  /// Direction i is loaded from `lines[i]`, and its opposite is stored there.
  Scalar* const* lines;
  int first, end;
  /// Null, or three lines of factors on the force, `pitch` apart and indexed like `lines`.
  const Scalar* profile;
  int pitch;
};

inline constexpr int cache_line_bytes = 64;

/// Memory that will be needed soon. It is fetched a little with each tile, so that the wait hides behind
/// arithmetic.
struct Prefetch {
  const char* next = nullptr;
  const char* end = nullptr;
  int bytes_per_tile = 0;
};

template <int Q, class Scalar, InstructionSet set>
struct Stretches {
  using Model = typename ModelOf<Scalar>::Model;
  static void collide(const Model& model, const Stretch<Scalar>& cells, Prefetch& ahead);
  /// Of one tile. `is_fluid` is 1 or 0, `earlier` is as for `find_totals`, and `totals` is
  /// [column][tile_cells].
  static void add_totals(const Model& model, const Stretch<Scalar>& cells, const Scalar* is_fluid,
                         Scalar* earlier, Scalar* totals);
};

}  // namespace fieldline::lbm
