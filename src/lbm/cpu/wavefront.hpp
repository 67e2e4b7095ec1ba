#pragma once

// The order in which the CPU takes several steps of a row while it is in the cache.
//
// A row may take a step when its eight neighbours have taken the one before. Rows are numbered along an
// outer and an inner axis, and both wrap. The outer one is cut into slabs, which run side by side: first each
// without a margin that grows by a row in each step, and then the wedges left around the cuts. Within those,
// a front moves along the outer axis with the later steps trailing behind, in one strip of the inner axis
// after another.
//
// A rank takes only a part of the outer axis this way. The wedges at its ends are left to the caller.

#include <algorithm>

#include "fieldline/geometry/voxels.hpp"
#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {

struct Wavefront {
  int outer = 1, inner = 1;  ///< rows along each axis
  int slabs = 1;             ///< each at least 2 (steps - 1) rows thick
  int steps = 1;
  int strip = 1;  ///< rows
  int outer_is_y = 0;
  int first = 0, end = outer;  ///< the part of the outer axis

  [[nodiscard]] int row_at(int along_outer, int along_inner) const {
    return outer_is_y != 0 ? along_inner * outer + along_outer : along_outer * inner + along_inner;
  }
};

/// More would not fit into a cache.
inline constexpr int most_merged_passes = 32;

/// The part of a core's second cache that rows may take.
inline constexpr double second_cache_bytes = 800e3;
/// And of the third. A step of two phases reaches too far for the second to hold several.
inline constexpr double third_cache_bytes = 6e6;

/// As many of `steps`, and as wide a strip, as keep the rows at the front within a cache.
[[nodiscard]] Wavefront plan_wavefront(const Index3& size, double rows_in_cache, int steps);
/// The same for the layers from `first` up to `end`, which lie across z, or across y in a plane.
[[nodiscard]] Wavefront plan_wavefront(const Index3& size, int first, int end, double rows_in_cache,
                                       int steps);

/// Calls `visit(outer, inner, step)` for one slab, or for the wedge at its lower cut.
template <class Visit>
[[gnu::always_inline]] inline void follow_wavefront(const Wavefront& plan, int slab, bool is_wedge,
                                                    Visit&& visit) {
  const auto cut = [&](int index) {
    return plan.first + static_cast<int>(1LL * (plan.end - plan.first) * index / plan.slabs);
  };
  const bool is_ring = plan.end - plan.first == plan.outer;
  if (is_wedge && slab == 0 && !is_ring) return;
  const int low = cut(slab), high = is_wedge ? low : cut(slab + 1);
  // A part that reaches the end of the axis has a wall there.
  const int low_margin = is_wedge             ? -1
                         : is_ring || low > 0 ? 1
                                              : 0,
            high_margin = is_wedge                       ? -1
                          : is_ring || high < plan.outer ? 1
                                                         : 0;
  const int skew = plan.inner > 1 ? 1 : 0;
  for (int start = 0; start < plan.inner + 2 * skew * (plan.steps - 1); start += plan.strip)
    for (int front = low; front < high + (1 - high_margin) * plan.steps; ++front)
      for (int step = 0; step < plan.steps; ++step) {
        const int outer = front - step, shift = skew * step;
        if (outer < low + low_margin * step || outer >= high - high_margin * step) continue;
        const int end = std::min(start + plan.strip - shift, plan.inner + shift);
        for (int inner = std::max(start - shift, shift); inner < end; ++inner)
          visit(outer < 0 ? outer + plan.outer : outer, inner < plan.inner ? inner : inner % plan.inner,
                step);
      }
}

/// Takes the passes of a wavefront in place, from `first` on, where a step has so many stages. `update(pass,
/// row, outer, inner)` works on the cells of a row, and `receive(pass, entry)` and `send(pass, entry)` on a
/// border cell.
template <class Border, class Receive, class Update, class Send>
[[gnu::always_inline]] inline void merge_passes(const Wavefront& plan, int slab, bool is_wedge,
                                                const Pass& first, int stages, const Border& border,
                                                Receive receive, Update update, Send send) {
  Pass passes[most_merged_passes];
  for (int n = 0; n < plan.steps; ++n) passes[n] = pass_after(first, n, stages);
  follow_wavefront(plan, slab, is_wedge, [&](int outer, int inner, int n) {
    const int row = plan.row_at(outer, inner), begin = border.row_starts[row],
              end = border.row_starts[row + 1];
    const Pass& pass = passes[n];
    if (receives_before(pass, n, stages))
      for (int entry = begin; entry < end; ++entry) receive(pass, entry);
    update(pass, row, outer, inner);
    if (pass.stage == STAGE_COLLIDE && border.has_senders != 0)
      for (int entry = begin; entry < end; ++entry) send(pass, entry);
  });
}

}  // namespace fieldline::lbm
