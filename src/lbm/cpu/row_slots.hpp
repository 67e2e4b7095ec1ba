#pragma once

// Where the populations of a row's tiles are, and their way to a stage and back. Only *_simd.cpp files
// include this.

#include "lbm/cpu/tile.hpp"

namespace fieldline::lbm {
namespace {

/// Tiles side by side, with a line for each direction.
template <int Q, class Scalar>
struct Stage {
  static constexpr int tiles = 8;
  /// The spare tile spreads the lines over the cache.
  static constexpr int pitch = (tiles + 1) * tile_cells;

  Stage() {
    for (int i = 0; i < Q; ++i) lines[i] = values[i];
  }

  alignas(64) Scalar values[Q][pitch];
  Scalar* lines[Q];
};

/// A group's part of the rows of a pass.
inline std::array<int, 2> rows_of(const WorkItem& item, const Pass& rows) {
  const auto cut = [&](int64 group) {
    return rows.first + static_cast<int>(rows.count * group / item.group_count[0]);
  };
  return {cut(item.group[0]), cut(item.group[0] + 1)};
}

/// `Cells` has the functions of addressing.h.
template <int Q, class Cells>
class RowSlots {
 protected:
  using Stored = typename Cells::stored;
  using Scalar = typename Cells::scalar;

  explicit RowSlots(const typename Cells::Lattice& lattice) : lattice_(lattice) {}

  void turn_to(int row, bool is_shifted) {
    own_ = Cells::index_in_row(&lattice_, row, Q, 0, 0);
    masks_ = lattice_.is_indirect ? nullptr : lattice_.links + lattice_.row_masks[row];
    sources_ =
        lattice_.is_indirect ? lattice_.links + Cells::index_in_row(&lattice_, row, Q - 1, 0, 0) : nullptr;
    if (!is_shifted) return;
    typename Cells::Place place;
    place.row = row;
    Cells::find_row_steps(&lattice_, &place);
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      shifted_[i] = Cells::index_in_row(&lattice_, Cells::source_row(&place, i), Q, Cells::opposite(i),
                                        -Cells::velocity_of(Q, i, 0));
  }

  [[nodiscard]] bool is_solid(int x) const {
    return masks_ != nullptr && cells_with(masks_ + x, IS_SOLID) == whole_tile;
  }
  /// No link of the tile is blocked or wraps.
  [[nodiscard]] bool is_plain(int x) const {
    return masks_ != nullptr && x > 0 && x + tile_cells < lattice_.nx && cells_with(masks_ + x, -1) == 0;
  }
  /// The cells of a tile to which a direction comes around the row, for x components of -1, 0 and 1.
  [[nodiscard]] std::array<TileBits, 3> wrapping_cells(int x) const {
    const int nx = lattice_.nx;
    return {x < nx && nx <= x + tile_cells ? 1U << (nx - 1 - x) : 0, 0, x == 0 ? 1U : 0};
  }

  /// The end of the tiles from x on that need no stage; their slots are those of `find_lines`.
  [[nodiscard]] int end_of_stretch(int x, bool is_shifted) const {
    while (x < lattice_.pitch && (is_shifted ? is_plain(x) : !is_solid(x))) x += tile_cells;
    return x;
  }
  [[gnu::always_inline]] void find_lines(Stored* populations, bool is_shifted, Scalar** lines) const {
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      lines[i] =
          reinterpret_cast<Scalar*>(populations + (is_shifted ? shifted_[i] : own_ + i * lattice_.pitch));
  }

  /// `place` counts the tiles of the stage.
  [[gnu::noinline]] void load_tile(int x, bool is_shifted, const Stored* from, Stage<Q, Scalar>& stage,
                                   int place) const {
    visit_slots(
        x, is_shifted, [&](int i, const auto& slots) __attribute__((always_inline)) {
          widen(slots.load(from), stage.values[i] + place * tile_cells);
          if constexpr (std::is_same_v<decltype(slots), const Listed&>) {
            // The next row will need about what lies a row beyond.
            __builtin_prefetch(sources_ + (Q - 2 + i) * INDIRECT_PITCH + x, 0, 2);
            for (const int n : {0, tile_cells / 2})
              __builtin_prefetch(from + slots.places[n] + Q * INDIRECT_PITCH, 0, 2);
          }
        });
  }

  [[gnu::noinline]] void store_tile(int x, bool is_shifted, Stored* to, const Stage<Q, Scalar>& stage,
                                    int place) const {
    visit_slots(
        x, is_shifted, [&](int i, const auto& slots) __attribute__((always_inline)) {
          slots.store(to, narrow<Stored>(stage.values[i] + place * tile_cells));
        });
  }

  const typename Cells::Lattice& lattice_;
  int64 own_ = 0;
  const int *masks_ = nullptr, *sources_ = nullptr;

 private:
  [[gnu::always_inline]] Listed list_slots(int x, int i) const {
    const int* const sources = sources_ + (i - 1) * INDIRECT_PITCH + x;
    const int64 own = own_ + i * INDIRECT_PITCH + x;
    const int line = Cells::opposite(i);
    Listed slots;
#pragma omp simd
    for (int n = 0; n < tile_cells; ++n) {
      const int64 blocked = sources[n] >> 31;  // a branch on this would be guessed wrong too often
      slots.places[n] = ((own + n) & blocked) | (Cells::indirect_slot(sources[n], line) & ~blocked);
    }
    return slots;
  }

  /// Calls `visit(i, slots)` with those of `slot_of` for each direction of a tile.
  template <class Visit>
  [[gnu::always_inline]] void visit_slots(int x, bool is_shifted, Visit visit) const {
    const int pitch = lattice_.pitch, nx = lattice_.nx;
    const int64 own = own_ + x;
    visit(0, Adjacent{own});
    if (!is_shifted || is_plain(x)) {
      for (int i = 1; i < Q; ++i) visit(i, Adjacent{is_shifted ? shifted_[i] + x : own + i * pitch});
    } else if (masks_ == nullptr) {
      for (int i = 1; i < Q; ++i) visit(i, list_slots(x, i));
    } else {
      const std::array<TileBits, 3> ends = wrapping_cells(x);
      const int* const masks = masks_ + x;
      FL_UNROLL
      for (int i = 1; i < Q; ++i) {
        const int along = Cells::velocity_of(Q, i, 0);
        const TileBits blocked = cells_with(masks, 1 << i);
        visit(i, Mixed{shifted_[i] + x, own + i * pitch, along * nx, blocked, ends[along + 1] & ~blocked});
      }
    }
  }

  int64 shifted_[Q] = {};
};

}  // namespace
}  // namespace fieldline::lbm
