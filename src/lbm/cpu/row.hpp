#pragma once

// One step of one row. Stretches without walls collide where they lie; other tiles are copied to a stage and
// back. Only *_simd.cpp files include this.

#include "lbm/cpu/cell_kernels.hpp"
#include "lbm/cpu/tile.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Stored>
class RowWorker {
  using Cells = CellKernels<Q, Stored>;
  using Scalar = typename Cells::scalar;
  using Physics = Stretches<Q, Scalar, this_instruction_set>;
  static constexpr int stage_tiles = 8;

 public:
  explicit RowWorker(const typename Cells::Lattice& lattice) : lattice_(lattice) {
    for (int i = 0; i < Q; ++i) stage_lines_[i] = stage_[i];
  }

  [[gnu::noinline]] void step(int row, int pattern, const Stored* from, Stored* to, Prefetch& ahead) {
    const bool is_shifted = pattern != 0;
    turn_to(row, is_shifted);
    const bool can_stay =
        sizeof(Stored) == sizeof(Scalar) && from == to && !(is_shifted && masks_ == nullptr);
    Scalar* lines[Q];
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      lines[i] = reinterpret_cast<Scalar*>(to + (is_shifted ? shifted_[i] : own_ + i * lattice_.pitch));
    int staged[stage_tiles], count = 0;
    const auto clear_stage = [&] {
      for (int n = 0; n < count; ++n) load_tile(staged[n], n, (pattern & LOADS_SHIFTED) != 0, from);
      Physics::collide(lattice_.model, stage_from(staged[0], count), ahead);
      for (int n = 0; n < count; ++n) store_tile(staged[n], n, (pattern & STORES_SHIFTED) != 0, to);
      count = 0;
    };
    for (int x = 0; x < lattice_.pitch;) {
      const int first = x;
      while (can_stay && x < lattice_.pitch && (is_shifted ? is_plain(x) : !is_solid(x))) x += tile_cells;
      if (x > first) {
        Physics::collide(lattice_.model, {lines, first, x, force(), profile_, lattice_.pitch}, ahead);
        continue;
      }
      if (!is_solid(x)) staged[count++] = x;
      // A profile has no place on the stage, so it allows one tile at a time.
      if (count == (profile_ == nullptr ? stage_tiles : 1)) clear_stage();
      x += tile_cells;
    }
    if (count > 0) clear_stage();
  }

  void add_totals(int row, bool is_shifted, const Stored* populations, Scalar* earlier, Scalar* totals) {
    turn_to(row, is_shifted);
    for (int x = 0; x < lattice_.pitch; x += tile_cells) {
      if (is_solid(x)) continue;
      Scalar is_fluid[tile_cells];
      for (int n = 0; n < tile_cells; ++n)
        is_fluid[n] =
            masks_ != nullptr ? ~masks_[x + n] & IS_SOLID : row * INDIRECT_PITCH + x + n < lattice_.nx;
      load_tile(x, 0, is_shifted, populations);
      Physics::add_totals(lattice_.model, stage_from(x, 1), is_fluid,
                          earlier == nullptr
                              ? nullptr
                              : earlier + Cells::index_in_row(&lattice_, row, Cells::DIMENSIONS, 0, x),
                          totals);
    }
  }

 private:
  void turn_to(int row, bool is_shifted) {
    own_ = Cells::index_in_row(&lattice_, row, Q, 0, 0);
    masks_ = lattice_.is_indirect ? nullptr : lattice_.links + lattice_.row_masks[row];
    sources_ =
        lattice_.is_indirect ? lattice_.links + Cells::index_in_row(&lattice_, row, Q - 1, 0, 0) : nullptr;
    profile_ = lattice_.profile == nullptr ? nullptr
                                           : lattice_.profile + Cells::index_in_row(&lattice_, row, 3, 0, 0);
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
    return x > 0 && x + tile_cells < lattice_.nx && cells_with(masks_ + x, -1) == 0;
  }
  [[nodiscard]] std::array<Scalar, 3> force() const {
    return {lattice_.force[0], lattice_.force[1], lattice_.force[2]};
  }

  [[nodiscard]] Stretch<Scalar> stage_from(int x, int tiles) {
    return {stage_lines_,  0, tiles * tile_cells, force(), profile_ == nullptr ? nullptr : profile_ + x,
            lattice_.pitch};
  }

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
    if (!is_shifted || (masks_ != nullptr && is_plain(x))) {
      for (int i = 1; i < Q; ++i) visit(i, Adjacent{is_shifted ? shifted_[i] + x : own + i * pitch});
    } else if (masks_ == nullptr) {
      for (int i = 1; i < Q; ++i) visit(i, list_slots(x, i));
    } else {
      const TileBits ends[3] = {x < nx && nx <= x + tile_cells ? 1U << (nx - 1 - x) : 0, 0, x == 0 ? 1U : 0};
      const int* const masks = masks_ + x;
      FL_UNROLL
      for (int i = 1; i < Q; ++i) {
        const int along = Cells::velocity_of(Q, i, 0);
        const TileBits blocked = cells_with(masks, 1 << i);
        visit(i, Mixed{shifted_[i] + x, own + i * pitch, along * nx, blocked, ends[along + 1] & ~blocked});
      }
    }
  }

  [[gnu::noinline]] void load_tile(int x, int place, bool is_shifted, const Stored* from) {
    visit_slots(
        x, is_shifted, [&](int i, const auto& slots) __attribute__((always_inline)) {
          widen(slots.load(from), stage_[i] + place * tile_cells);
          if constexpr (std::is_same_v<decltype(slots), const Listed&>) {
            // The next row will need about what lies a row beyond.
            __builtin_prefetch(sources_ + (Q - 2 + i) * INDIRECT_PITCH + x, 0, 2);
            for (const int n : {0, tile_cells / 2})
              __builtin_prefetch(from + slots.places[n] + Q * INDIRECT_PITCH, 0, 2);
          }
        });
  }

  [[gnu::noinline]] void store_tile(int x, int place, bool is_shifted, Stored* to) {
    visit_slots(
        x, is_shifted, [&](int i, const auto& slots) __attribute__((always_inline)) {
          slots.store(to, narrow<Stored>(stage_[i] + place * tile_cells));
        });
  }

  alignas(64)
      Scalar stage_[Q][(stage_tiles + 1) * tile_cells];  // the spare tile spreads the lines over the cache
  Scalar* stage_lines_[Q];
  const typename Cells::Lattice& lattice_;
  int64 own_ = 0, shifted_[Q] = {};
  const int *masks_ = nullptr, *sources_ = nullptr;
  const Scalar* profile_ = nullptr;
};

}  // namespace
}  // namespace fieldline::lbm
