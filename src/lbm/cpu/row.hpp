#pragma once

// One step of one row. Stretches without walls collide where they lie; other tiles are copied to a stage and
// back. Only *_simd.cpp files include this.

#include "lbm/cpu/cell_kernels.hpp"
#include "lbm/cpu/row_slots.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Stored>
class RowWorker : RowSlots<Q, CellKernels<Q, Stored>> {
  using Slots = RowSlots<Q, CellKernels<Q, Stored>>;
  using Slots::lattice_, Slots::masks_, Slots::is_solid, Slots::load_tile, Slots::store_tile;
  using Cells = CellKernels<Q, Stored>;
  using Scalar = typename Cells::scalar;
  using Physics = Stretches<Q, Scalar, this_instruction_set>;
  static constexpr int stage_tiles = Stage<Q, Scalar>::tiles;

 public:
  explicit RowWorker(const typename Cells::Lattice& lattice) : Slots(lattice) {}

  [[gnu::noinline]] void step(int row, int pattern, const Stored* from, Stored* to, Prefetch& ahead) {
    const bool is_shifted = pattern != 0;
    turn_to(row, is_shifted);
    const bool can_stay = sizeof(Stored) == sizeof(Scalar) && from == to;
    Scalar* lines[Q];
    this->find_lines(to, is_shifted, lines);
    int staged[stage_tiles], count = 0;
    const auto clear_stage = [&] {
      for (int n = 0; n < count; ++n) load_tile(staged[n], (pattern & LOADS_SHIFTED) != 0, from, stage_, n);
      Physics::collide(lattice_.model, stage_from(staged[0], count), ahead);
      for (int n = 0; n < count; ++n) store_tile(staged[n], (pattern & STORES_SHIFTED) != 0, to, stage_, n);
      count = 0;
    };
    for (int x = 0; x < lattice_.pitch;) {
      const int first = x;
      if (can_stay) x = this->end_of_stretch(x, is_shifted);
      if (x > first) {
        Physics::collide(lattice_.model, {lines, first, x, profile_, lattice_.pitch}, ahead);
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
      load_tile(x, is_shifted, populations, stage_, 0);
      Physics::add_totals(lattice_.model, stage_from(x, 1), is_fluid,
                          earlier == nullptr
                              ? nullptr
                              : earlier + Cells::index_in_row(&lattice_, row, Cells::DIMENSIONS, 0, x),
                          totals);
    }
  }

 private:
  void turn_to(int row, bool is_shifted) {
    Slots::turn_to(row, is_shifted);
    profile_ = lattice_.profile == nullptr ? nullptr
                                           : lattice_.profile + Cells::index_in_row(&lattice_, row, 3, 0, 0);
  }

  [[nodiscard]] Stretch<Scalar> stage_from(int x, int tiles) {
    return {stage_.lines, 0, tiles * tile_cells, profile_ == nullptr ? nullptr : profile_ + x,
            lattice_.pitch};
  }

  Stage<Q, Scalar> stage_;
  const Scalar* profile_ = nullptr;
};

}  // namespace
}  // namespace fieldline::lbm
