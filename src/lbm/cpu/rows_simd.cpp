// The CPU's loop nests over rows.

#include "lbm/cpu/row.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Stored>
struct RowKernels : CellKernels<Q, Stored> {
  using Cells = CellKernels<Q, Stored>;
  using typename Cells::Border, typename Cells::Lattice, typename Cells::scalar;

  static Prefetch prefetch_of(const Lattice& lattice, const Stored* populations, int first_row, int rows,
                              int parts) {
    const int64 bytes = int64{rows} * Q * lattice.pitch * sizeof(Stored);
    const auto* const start =
        reinterpret_cast<const char*>(populations + Cells::index_in_row(&lattice, first_row, Q, 0, 0));
    return {start, start + bytes, static_cast<int>(bytes / (lattice.pitch / tile_cells) / parts) + 64};
  }

  void collide_and_stream(LATTICE_PARAMETERS, int pattern, int first_row, int rows, const Stored* from,
                          Stored* to) {
    DECLARE_LATTICE(lattice);
    [[maybe_unused]] const FlushToZero flush;
    RowWorker<Q, Stored> worker(lattice);
    const auto [first, end] = share_of(*this, rows);
    for (int row = first_row + first; row < first_row + end; ++row) {
      Prefetch ahead =
          prefetch_of(lattice, from, row + 1, row + 1 < first_row + end && pattern == 0 ? 1 : 0, 1);
      worker.step(row, pattern, from, to, ahead);
    }
  }

  /// Steps `first_step` and those after it, in place and with dense addressing, but for the last one's
  /// `receive_at_border`. A group takes a slab or a wedge. `row_borders` has the first border cell of each
  /// row.
  void merge_steps(LATTICE_PARAMETERS, BORDER_PARAMETERS, const int* row_borders, int has_senders,
                   int first_step, int steps, int outer_is_y, int strip, int first_layer, int end_layer,
                   int is_wedge, Stored* populations) {
    DECLARE_LATTICE(lattice);
    DECLARE_BORDER(border);
    [[maybe_unused]] const FlushToZero flush;
    RowWorker<Q, Stored> worker(lattice);
    const Wavefront plan{outer_is_y != 0 ? ny : nz,
                         outer_is_y != 0 ? nz : ny,
                         FL_GROUP_COUNT(0),
                         steps,
                         strip,
                         outer_is_y != 0,
                         first_layer,
                         end_layer};
    Prefetch ahead;
    int front = -1;
    follow_wavefront(plan, FL_GROUP_ID(0), is_wedge != 0, [&](int outer, int inner, int step) {
      const int row = plan.row_at(outer, inner);
      const int done = first_step + step, is_shifted = done % 2;
      if (step == 0 && outer != front && (outer_is_y == 0 || nz == 1)) {
        front = outer;
        const int first = std::max(inner - steps, 0), count = std::min(inner + strip, plan.inner) - first;
        ahead = prefetch_of(lattice, populations, (outer + 1 + is_shifted) % plan.outer * plan.inner + first,
                            count, steps * std::min(strip, plan.inner));
      }
      for (int entry = row_borders[row]; step > 0 && entry < row_borders[row + 1]; ++entry)
        Cells::receive_in_cell(&lattice, &border, entry, done - 1, is_shifted, populations);
      worker.step(row, is_shifted * (LOADS_SHIFTED | STORES_SHIFTED), populations, populations, ahead);
      for (int entry = row_borders[row]; has_senders != 0 && entry < row_borders[row + 1]; ++entry)
        Cells::send_from_cell(&lattice, &border, entry, done, is_shifted, populations);
    });
  }

  void find_totals(LATTICE_PARAMETERS, int rows, int is_shifted, const Stored* populations, scalar* earlier,
                   scalar* records) {
    DECLARE_LATTICE(lattice);
    [[maybe_unused]] const FlushToZero flush;
    RowWorker<Q, Stored> worker(lattice);
    scalar totals[TOTAL_COLUMNS][tile_cells] = {};
    const auto [first, end] = share_of(*this, rows);
    for (int row = first; row < end; ++row)
      worker.add_totals(row, is_shifted != 0, populations, earlier, totals[0]);
    for (int column = 0; column < TOTAL_COLUMNS; ++column) {
      scalar total = 0;
      for (const scalar value : totals[column]) total = Cells::fold_column(column, total, value);
      records[FL_GROUP_ID(0) * TOTAL_COLUMNS + column] = total;
    }
  }
};

}  // namespace
}  // namespace fieldline::lbm

namespace fieldline {

template <>
NativeKernel SimdKernels<lbm::RowFamily, this_instruction_set>::find(std::string_view name,
                                                                     const Specialization& specialization) {
  using namespace lbm;
  return find_specialized(specialization, [&]<int Q, class Stored>() {
    using Rows = RowKernels<Q, Stored>;
    if (name == "collide_and_stream") return native_group_kernel<&Rows::collide_and_stream>();
    if (name == "merge_steps") return native_group_kernel<&Rows::merge_steps>();
    if (name == "find_totals") return native_group_kernel<&Rows::find_totals>();
    if (name == "send_at_border") return native_kernel<&Rows::send_at_border>();
    if (name == "receive_at_border") return native_kernel<&Rows::receive_at_border>();
    return NativeKernel();
  });
}

}  // namespace fieldline
