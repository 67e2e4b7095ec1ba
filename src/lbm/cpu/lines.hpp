#pragma once

// Populations in SIMD lanes, from and to a line for each direction. Only *_simd.cpp files include this.

#include "device/cpu/lanes.hpp"
#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {
namespace {

/// An address that the compiler neither keeps nor steps. There are more than registers, and what it does
/// about that costs twice as much as reading them again.
template <class Scalar>
[[gnu::always_inline]] inline Scalar* line_of(Scalar* const* lines, int i) {
  return static_cast<Scalar* const volatile*>(lines)[i];
}

template <int Q, class Scalar>
[[gnu::always_inline]] inline void load_lines(Scalar* const* lines, std::ptrdiff_t x, Lanes<Scalar> (&f)[Q]) {
  FL_UNROLL
  for (int i = 0; i < Q; ++i) f[i] = Lanes<Scalar>::load(line_of(lines, i) + x);
}

/// Each line takes the opposite direction. `prefetches` is for the next tiles of the same lines.
template <class Physics, bool prefetches = true, int Q, class Scalar>
[[gnu::always_inline]] inline void store_lines(Scalar* const* lines, std::ptrdiff_t x,
                                               const Lanes<Scalar> (&f)[Q]) {
  FL_UNROLL
  for (int i = 0; i < Q; ++i) {
    Scalar* const line = line_of(lines, i);
    store_lanes(line + x, f[Physics::opposite(i)]);
    if (prefetches) __builtin_prefetch(line + x + 3 * tile_cells - 1);  // the end of the tile after the next
  }
}

}  // namespace
}  // namespace fieldline::lbm
