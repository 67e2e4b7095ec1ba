// The CPU's loop nests over rows. Stretches without walls collide where they lie; other cells are copied
// into a tile and back.

#include "lbm/cpu/cell_kernels.hpp"
#include "lbm/cpu/tile.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {
namespace {

/// The populations of one row, as one step addresses them.
template <int Q, class Stored>
class Row {
  using Cells = CellKernels<Q, Stored>;
  using Scalar = typename Cells::scalar;
  using Physics = Stretches<Q, Scalar, this_instruction_set>;
  static constexpr bool is_narrow = sizeof(Stored) < sizeof(Scalar);

 public:
  Row(const typename Cells::Lattice& lattice, int row)
      : lattice_(lattice),
        row_(row),
        own_(Cells::index_in_row(&lattice, row, Q, 0, 0)),
        masks_(lattice.is_indirect ? nullptr : lattice.links + lattice.row_masks[row]),
        profile_(lattice.profile == nullptr ? nullptr : lattice.profile + Cells::index_in_row(&lattice, row, 3, 0, 0)) {
    typename Cells::Place place;
    place.row = row;
    Cells::find_row_steps(&lattice, &place);
    FL_UNROLL
    for (int i = 0; i < Q; ++i) {
      tile_lines_[i] = tile_[i];
      shifted_[i] =
          Cells::index_in_row(&lattice, Cells::source_row(&place, i), Q, Cells::opposite(i), -Cells::velocity_of(Q, i, 0));
    }
  }

  [[gnu::noinline]] void step(int pattern, const Stored* from, Stored* to, Prefetch& ahead) {
    const bool is_shifted = pattern != 0, can_stay = !is_narrow && from == to && !(is_shifted && masks_ == nullptr);
    Scalar* lines[Q];
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      lines[i] = reinterpret_cast<Scalar*>(to + (is_shifted ? shifted_[i] : own_ + i * lattice_.pitch));
    const auto is_plain = [&](int x) {
      return is_shifted ? x > 0 && x + tile_cells < lattice_.nx && cells_with(masks_ + x, -1) == 0 : !is_solid(x);
    };
    for (int x = 0; x < lattice_.pitch; x += tile_cells) {
      const int first = x;
      while (can_stay && x < lattice_.pitch && is_plain(x)) x += tile_cells;
      if (x > first) Physics::collide(lattice_.model, {lines, first, x, lattice_.force, profile_, lattice_.pitch}, ahead);
      if (x == lattice_.pitch || is_solid(x)) continue;
      load_tile(x, (pattern & LOADS_SHIFTED) != 0, from);
      Physics::collide(lattice_.model, tile_at(x), ahead);
      store_tile(x, (pattern & STORES_SHIFTED) != 0, to);
    }
  }

  void add_totals(bool is_shifted, const Stored* populations, Scalar* earlier, Scalar* totals) {
    for (int x = 0; x < lattice_.pitch; x += tile_cells) {
      if (is_solid(x)) continue;
      Scalar is_fluid[tile_cells];
      for (int n = 0; n < tile_cells; ++n)
        is_fluid[n] = masks_ != nullptr ? ~masks_[x + n] & IS_SOLID : row_ * INDIRECT_PITCH + x + n < lattice_.nx;
      load_tile(x, is_shifted, populations);
      Physics::add_totals(
          lattice_.model, tile_at(x), is_fluid,
          earlier == nullptr ? nullptr : earlier + Cells::index_in_row(&lattice_, row_, Cells::DIMENSIONS, 0, x), totals);
    }
  }

 private:
  [[nodiscard]] bool is_solid(int x) const { return masks_ != nullptr && cells_with(masks_ + x, IS_SOLID) == whole_tile; }

  [[nodiscard]] Stretch<Scalar> tile_at(int x) {
    return {tile_lines_, 0, tile_cells, lattice_.force, profile_ == nullptr ? nullptr : profile_ + x, lattice_.pitch};
  }

  Stored* staged(int i) {
    if constexpr (is_narrow)
      return narrow_tile_[i];
    else
      return tile_[i];
  }

  /// Calls `line(i, slot of the tile's first cell, cells)` and `single(i, slot, cell)` until all of the tile's
  /// slots are covered. They are those of `slot_of`.
  template <class Line, class Single>
  [[gnu::always_inline]] void visit_slots(int x, bool is_shifted, Line line, Single single) const {
    const int pitch = lattice_.pitch, nx = lattice_.nx;
    const int64 own = own_ + x;
    line(0, own, whole_tile);
    if (!is_shifted) {
      for (int i = 1; i < Q; ++i) line(i, own + i * pitch, whole_tile);
    } else if (masks_ == nullptr) {
      const int* sources = lattice_.links + Cells::index_in_row(&lattice_, row_, Q - 1, 0, x);
      for (int i = 1; i < Q; ++i, sources += INDIRECT_PITCH)
        for (int n = 0; n < tile_cells; ++n) {
          const int64 blocked = sources[n] >> 31;  // a branch on this would be guessed wrong too often
          single(i, ((own + i * pitch + n) & blocked) | (Cells::indirect_slot(sources[n], Cells::opposite(i)) & ~blocked), n);
        }
    } else {
      const TileBits ends[3] = {x < nx && nx <= x + tile_cells ? 1U << (nx - 1 - x) : 0, 0, x == 0 ? 1U : 0};
      FL_UNROLL
      for (int i = 1; i < Q; ++i) {
        const int along = Cells::velocity_of(Q, i, 0);
        const TileBits blocked = cells_with(masks_ + x, 1 << i), wraps = ends[along + 1] & ~blocked;
        line(i, shifted_[i] + x, whole_tile & ~blocked & ~wraps);
        if (blocked != 0) line(i, own + i * pitch, blocked);
        if (wraps != 0) single(i, shifted_[i] + x + along * nx + __builtin_ctz(wraps), __builtin_ctz(wraps));
      }
    }
  }

  [[gnu::noinline]] void load_tile(int x, bool is_shifted, const Stored* from) {
    visit_slots(
        x, is_shifted, [&](int i, int64 slot, TileBits cells) { copy_cells(staged(i), from + slot, cells); },
        [&](int i, int64 slot, int cell) { staged(i)[cell] = from[slot]; });
    if constexpr (is_narrow) widen(narrow_tile_[0], tile_[0], Q * tile_cells);
  }

  [[gnu::noinline]] void store_tile(int x, bool is_shifted, Stored* to) {
    if constexpr (is_narrow) narrow(tile_[0], narrow_tile_[0], Q * tile_cells);
    visit_slots(
        x, is_shifted, [&](int i, int64 slot, TileBits cells) { copy_cells(to + slot, staged(i), cells); },
        [&](int i, int64 slot, int cell) { to[slot] = staged(i)[cell]; });
  }

  alignas(64) Scalar tile_[Q][tile_cells];
  alignas(64) Stored narrow_tile_[is_narrow ? Q : 1][tile_cells];
  Scalar* tile_lines_[Q];
  int64 shifted_[Q];
  const typename Cells::Lattice& lattice_;
  int row_;
  int64 own_;
  const int* masks_;
  const Scalar* profile_;
};

template <int Q, class Stored>
struct RowKernels : CellKernels<Q, Stored> {
  using Cells = CellKernels<Q, Stored>;
  using typename Cells::Border, typename Cells::Lattice, typename Cells::scalar;

  /// This group's share of `rows`.
  [[nodiscard]] std::array<int, 2> share_of(int64 rows) const {
    return {static_cast<int>(rows * FL_GROUP_ID(0) / FL_GROUP_COUNT(0)),
            static_cast<int>(rows * (FL_GROUP_ID(0) + 1) / FL_GROUP_COUNT(0))};
  }

  static Prefetch prefetch_of(const Lattice& lattice, const Stored* populations, int first_row, int rows, int parts) {
    const int64 bytes = int64{rows} * Q * lattice.pitch * sizeof(Stored);
    const auto* const start = reinterpret_cast<const char*>(populations + Cells::index_in_row(&lattice, first_row, Q, 0, 0));
    return {start, start + bytes, static_cast<int>(bytes / (lattice.pitch / tile_cells) / parts) + 64};
  }

  void collide_and_stream(LATTICE_PARAMETERS, int pattern, int first_row, int rows, const Stored* from, Stored* to) {
    DECLARE_LATTICE(lattice);
    [[maybe_unused]] const FlushToZero flush;
    const auto [first, end] = share_of(rows);
    for (int row = first_row + first; row < first_row + end; ++row) {
      Prefetch ahead = prefetch_of(lattice, from, row + 1, row + 1 < first_row + end && pattern == 0 ? 1 : 0, 1);
      Row<Q, Stored>(lattice, row).step(pattern, from, to, ahead);
    }
  }

  /// Steps `first_step` and those after it, in place and with dense addressing, but for the last one's
  /// `receive_at_border`. A group takes a slab or a wedge. `row_borders` has the first border cell of each row.
  void merge_steps(LATTICE_PARAMETERS, BORDER_PARAMETERS, const int* row_borders, int first_step, int steps,
                   int outer_is_y, int strip, int is_wedge, Stored* populations) {
    DECLARE_LATTICE(lattice);
    DECLARE_BORDER(border);
    [[maybe_unused]] const FlushToZero flush;
    const Wavefront plan{outer_is_y != 0 ? ny : nz, outer_is_y != 0 ? nz : ny, FL_GROUP_COUNT(0), steps, strip};
    Prefetch ahead;
    int front = -1;
    follow_wavefront(plan, FL_GROUP_ID(0), is_wedge != 0, [&](int outer, int inner, int step) {
      const int row = outer_is_y != 0 ? inner * ny + outer : outer * ny + inner;
      const int done = first_step + step, is_shifted = done % 2;
      if (step == 0 && outer != front && (outer_is_y == 0 || nz == 1)) {
        front = outer;
        static const int extra = std::getenv("EXTRA") ? std::atoi(std::getenv("EXTRA")) : 0;
        const int first = std::max(inner - extra, 0), count = std::min(inner + strip, plan.inner) - first;
        ahead = extra < 0 ? Prefetch() : prefetch_of(lattice, populations, (outer + 1 + is_shifted) % plan.outer * plan.inner + first, count,
                            steps * std::min(strip, plan.inner));
      }
      for (int entry = row_borders[row]; step > 0 && entry < row_borders[row + 1]; ++entry)
        Cells::receive_in_cell(&lattice, &border, entry, done - 1, is_shifted, populations);
      Row<Q, Stored>(lattice, row).step(is_shifted * (LOADS_SHIFTED | STORES_SHIFTED), populations, populations, ahead);
      for (int entry = row_borders[row]; entry < row_borders[row + 1]; ++entry)
        Cells::send_from_cell(&lattice, &border, entry, done, is_shifted, populations);
    });
  }

  void find_totals(LATTICE_PARAMETERS, int rows, int is_shifted, const Stored* populations, scalar* earlier,
                   scalar* records) {
    DECLARE_LATTICE(lattice);
    [[maybe_unused]] const FlushToZero flush;
    scalar totals[TOTAL_COLUMNS][tile_cells] = {};
    const auto [first, end] = share_of(rows);
    for (int row = first; row < end; ++row)
      Row<Q, Stored>(lattice, row).add_totals(is_shifted != 0, populations, earlier, totals[0]);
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
