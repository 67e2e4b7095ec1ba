// The CPU's loop nests over rows.

#include "lbm/cpu/row.hpp"
#include "lbm/cpu/transfer.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Stored>
struct RowKernels : CellKernels<Q, Stored> {
  using Cells = CellKernels<Q, Stored>;
  using typename Cells::Lattice, typename Cells::scalar;

  static Prefetch prefetch_of(const Lattice& lattice, const Stored* populations, int first_row, int rows,
                              int parts) {
    const int64 bytes = int64{rows} * Q * lattice.pitch * sizeof(Stored);
    const auto* const start =
        reinterpret_cast<const char*>(populations + Cells::index_in_row(&lattice, first_row, Q, 0, 0));
    return {start, start + bytes,
            static_cast<int>(bytes / (lattice.pitch / tile_cells) / parts) + cache_line_bytes};
  }

  void collide_and_stream(const Lattice& lattice, const Pass& rows) {
    [[maybe_unused]] const FlushToZero flush;
    RowWorker<Q, Stored> worker(lattice);
    const auto [first, end] = rows_of(*this, rows);
    for (int row = first; row < end; ++row) {
      Prefetch ahead =
          prefetch_of(lattice, lattice.fluid.from, row + 1, row + 1 < end && rows.pattern == 0 ? 1 : 0, 1);
      worker.step(row, rows.pattern, lattice.fluid.from, lattice.fluid.to, ahead);
    }
  }

  void send_at_border(const Lattice& lattice, const Pass& cells) {
    if (FL_GLOBAL_ID(0) < cells.count)
      Cells::send_from_cell(&lattice, &lattice.fluid, &cells,
                            cells.first + static_cast<int>(FL_GLOBAL_ID(0)));
  }

  void receive_at_border(const Lattice& lattice, const Pass& cells) {
    if (FL_GLOBAL_ID(0) < cells.count)
      Cells::receive_in_cell(&lattice, &lattice.model, &cells,
                             cells.first + static_cast<int>(FL_GLOBAL_ID(0)));
  }

  /// With dense addressing. A group takes a slab or a wedge.
  void merge_steps(const Lattice& lattice, const Pass& first, const Wavefront& plan, int is_wedge) {
    [[maybe_unused]] const FlushToZero flush;
    RowWorker<Q, Stored> worker(lattice);
    Prefetch ahead;
    int front = -1;
    const auto update = [&](const Pass& pass, int row, int outer, int inner) {
      if (pass.steps == first.steps && outer != front && (plan.outer_is_y == 0 || lattice.nz == 1)) {
        front = outer;
        const int low = std::max(inner - plan.steps, 0),
                  count = std::min(inner + plan.strip, plan.inner) - low;
        ahead = prefetch_of(lattice, lattice.fluid.from,
                            (outer + 1 + pass.steps % 2) % plan.outer * plan.inner + low, count,
                            plan.steps * std::min(plan.strip, plan.inner));
      }
      worker.step(row, pass.pattern, lattice.fluid.from, lattice.fluid.from, ahead);
    };
    merge_passes(
        plan, FL_GROUP_ID(0), is_wedge != 0, first, 1, lattice.border,
        [&](const Pass& pass, int entry) { Cells::receive_in_cell(&lattice, &lattice.model, &pass, entry); },
        update,
        [&](const Pass& pass, int entry) { Cells::send_from_cell(&lattice, &lattice.fluid, &pass, entry); });
  }

  void find_totals(const Lattice& lattice, const Pass& rows, scalar* earlier, scalar* records) {
    [[maybe_unused]] const FlushToZero flush;
    RowWorker<Q, Stored> worker(lattice);
    scalar totals[TOTAL_COLUMNS][tile_cells] = {};
    const auto [first, end] = rows_of(*this, rows);
    for (int row = first; row < end; ++row)
      worker.add_totals(row, (rows.pattern & LOADS_SHIFTED) != 0, lattice.fluid.from, earlier, totals[0]);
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
    using Transfers = TransferKernels<Q, Stored>;
    return kernel_named<per_group<&Rows::collide_and_stream>, per_group<&Rows::merge_steps>,
                        per_group<&Rows::find_totals>, &Rows::send_at_border, &Rows::receive_at_border,
                        per_group<&Transfers::record_cells>, per_group<&Transfers::fill_ghosts>,
                        &Rows::tally_arrivals>(name);
  });
}

}  // namespace fieldline
