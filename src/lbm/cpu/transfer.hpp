#pragma once

// The CPU's loops over the cells at a seam, whose populations lie far apart. Only *_simd.cpp files include
// this.

#include "device/cpu/lanes.hpp"
#include "lbm/cpu/cell_kernels.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Stored>
struct TransferKernels : CellKernels<Q, Stored> {
  using Cells = CellKernels<Q, Stored>;
  using typename Cells::Lattice, typename Cells::Rescaling, typename Cells::CellSums, typename Cells::scalar;
  static constexpr int line_cells = cache_line_bytes / sizeof(Stored);

  /// Calls `visit(n)` for the group's part of the `cells`. Those of the next cache line are fetched
  /// meanwhile.
  template <class Visit>
  [[gnu::always_inline]] void for_each_cell(const Lattice& lattice, const Pass& pass, const int* cells,
                                            Visit visit) const {
    const int first = this->group[0] * this->group_size[0],
              end = std::min(pass.count, first + this->group_size[0]);
    for (int n = first, ahead = first; n < end; ++n) {
      for (; ahead < std::min(end, n + 6); ++ahead) {
        if (ahead > first && cells[ahead] / line_cells == cells[ahead - 1] / line_cells) continue;
        typename Cells::Place place;
        Cells::find_place(&lattice, cells[ahead], &place);
        FL_UNROLL
        for (int i = 0; i < Q; ++i)
          __builtin_prefetch(
              lattice.fluid.from + Cells::slot_of(&lattice, &place, i, pass.pattern & LOADS_SHIFTED), 0, 2);
      }
      visit(n);
    }
  }

  void record_cells(const Lattice& lattice, const Pass& pass, const int* cells, const Rescaling& rescaling,
                    scalar* records) {
    for_each_cell(lattice, pass, cells,
                  [&](int n) { Cells::record_cell(&lattice, &pass, cells[n], &rescaling, n, records); });
  }

  /// The lanes take the directions. The last register overlaps the one before.
  void fill_ghosts(const Lattice& lattice, const Pass& pass, const int* ghosts, const CellSums& sums,
                   const Rescaling& rescaling, const scalar* records) {
    using Batch = xsimd::make_sized_batch_t<scalar, std::min<std::size_t>(8, xsimd::batch<scalar>::size)>;
    constexpr int width = Batch::size, registers = (Q + width - 1) / width;
    const auto start_of = [](int part) { return std::min(part * width, Q - width); };
    for_each_cell(lattice, pass, ghosts, [&](int n) {
      Batch parts[registers] = {};
      for (int term = sums.starts[n]; term < sums.starts[n + 1]; ++term) {
        FL_UNROLL
        for (int part = 0; part < registers; ++part)
          parts[part] += sums.weights[term] *
                         Batch::load_unaligned(records + int64{sums.cells[term]} * Q + start_of(part));
      }
      scalar f[Q];
      FL_UNROLL
      for (int part = 0; part < registers; ++part) parts[part].store_unaligned(f + start_of(part));
      Cells::fill_ghost(&lattice, &pass, ghosts[n], &rescaling, f);
    });
  }
};

}  // namespace
}  // namespace fieldline::lbm
