#pragma once

// The order in which the CPU takes several steps of a row while it is in the cache.
//
// A row may take a step when its eight neighbours have taken the one before. Rows are numbered along an
// outer and an inner axis, and both wrap. The outer one is cut into slabs, which run side by side: first each
// without a margin that grows by a row in each step, and then the wedges left around the cuts. Within those,
// a front moves along the outer axis with the later steps trailing behind, in one strip of the inner axis
// after another.

#include <algorithm>

#include "fieldline/geometry/voxels.hpp"

namespace fieldline::lbm {

struct Wavefront {
  int outer = 1, inner = 1;  ///< rows along each axis
  int slabs = 1;             ///< each at least 2 (steps - 1) rows thick
  int steps = 1;
  int strip = 1;  ///< rows
  bool outer_is_y = false;

  [[nodiscard]] int row_at(int along_outer, int along_inner) const {
    return outer_is_y ? along_inner * outer + along_outer : along_outer * inner + along_inner;
  }
};

/// The part of a core's second cache that rows may take.
inline constexpr double second_cache_bytes = 800e3;
/// And of the third. A step of two phases reaches too far for the second to hold several.
inline constexpr double third_cache_bytes = 6e6;

/// As many of `steps`, and as wide a strip, as keep the rows at the front within a cache.
[[nodiscard]] Wavefront plan_wavefront(const Index3& size, double rows_in_cache, int steps);

/// Calls `visit(outer, inner, step)` for one slab, or for the wedge at its lower cut.
template <class Visit>
[[gnu::always_inline]] inline void follow_wavefront(const Wavefront& plan, int slab, bool is_wedge,
                                                    Visit&& visit) {
  const auto cut = [&](int index) { return static_cast<int>(1LL * plan.outer * index / plan.slabs); };
  const int low = cut(slab), high = is_wedge ? low : cut(slab + 1), margin = is_wedge ? -1 : 1;
  const int skew = plan.inner > 1 ? 1 : 0;
  for (int start = 0; start < plan.inner + 2 * skew * (plan.steps - 1); start += plan.strip)
    for (int front = low; front < high + (is_wedge ? 2 * plan.steps : 0); ++front)
      for (int step = 0; step < plan.steps; ++step) {
        const int outer = front - step, shift = skew * step;
        if (outer < low + margin * step || outer >= high - margin * step) continue;
        const int end = std::min(start + plan.strip - shift, plan.inner + shift);
        for (int inner = std::max(start - shift, shift); inner < end; ++inner)
          visit(outer < 0 ? outer + plan.outer : outer, inner < plan.inner ? inner : inner % plan.inner,
                step);
      }
}

}  // namespace fieldline::lbm
