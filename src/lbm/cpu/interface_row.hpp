#pragma once

// The stages of a phase field in one row, in SIMD lanes. Only *_simd.cpp files include this.

#include <climits>

#include "lbm/cpu/lines.hpp"
#include "lbm/cpu/phase_kernels.hpp"
#include "lbm/cpu/row_slots.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct WideInterface {
  using scalar = Scalar;
  using real = Lanes<Scalar>;
  using Model = typename ModelOf<Scalar>::Model;
  using Mixture = typename MixtureOf<Scalar>::Mixture;

  /// Each pointer is at the first of the lanes. The neighbours are in the fields themselves or on a stage.
  struct Around {
    Scalar* const* fields;
    std::ptrdiff_t index;
    const Scalar* sources[BAND_LEVEL + 1];
    const std::ptrdiff_t* offsets;  ///< from those, of each direction
    const Scalar *walled, *arrived, *left, *wetting;
    Scalar* arrivals;
    std::ptrdiff_t pitch;
  };
  static constexpr int staged = Stage<Q, Scalar>::pitch;

  FL_INLINE real own_value(const Around* around, int field) {
    return real::load(around->fields[field] + around->index);
  }
  FL_INLINE void set_value(const Around* around, int field, real value) {
    store_lanes(around->fields[field] + around->index, value);
  }
  FL_INLINE real value_beside(const Around* around, int field, int i) {
    return i == 0 ? own_value(around, field) : real::load(around->sources[field] + around->offsets[i]);
  }
  FL_INLINE real walled_at(const Around* around, int i) {
    return real::load(around->walled + i * tile_cells);
  }
  FL_INLINE real wall_value(const Around* around, int line) {
    return real::load(around->wetting + line * around->pitch);
  }
  FL_INLINE real arrived_at(const Around* around, int i) { return real::load(around->arrived + i * staged); }
  FL_INLINE real left_at(const Around* around, int i) { return real::load(around->left + i * staged); }
  FL_INLINE void keep_arrival(const Around* around, int i, real population) {
    store_lanes(around->arrivals + i * tile_cells, population);
  }

  // Each needs those before it.
  // clang-format off
#include "lbm/physics/fluid.h"
#include "lbm/physics/phase_fields.h"
#include "lbm/physics/phase_collision.h"
#include "lbm/physics/interface.h"
#include "lbm/physics/phase_field.h"
#include "lbm/kernels/interface_stages.h"
  // clang-format on
};

template <int Q, class Scalar>
class InterfaceRowWorker : RowSlots<Q, PhaseKernels<Q, Scalar>> {
  using Slots = RowSlots<Q, PhaseKernels<Q, Scalar>>;
  using Slots::lattice_, Slots::own_, Slots::masks_, Slots::sources_, Slots::is_solid, Slots::load_tile,
      Slots::store_tile;
  using Cells = PhaseKernels<Q, Scalar>;
  using Phases = typename Cells::Phases;
  using Physics = WideInterface<Q, Scalar>;
  using Real = typename Physics::real;
  using Around = typename Physics::Around;
  static_assert(BAND_FIELDS == std::extent_v<decltype(Phases::band)>);

 public:
  InterfaceRowWorker(const typename Cells::Lattice& lattice, const Phases& phases)
      : Slots(lattice),
        phases_(phases),
        is_impure_(lattice.is_indirect ? 0 : pieces(lattice.nx, tile_cells)) {
    std::ranges::fill(ones_.cells, 1);
    for (int i = 0; i < Q; ++i) staged_offsets_[i] = i * tile_cells;
  }

  void run(const Pass& pass, int row) {
    Slots::turn_to(row, true);
    row_ = row;
    first_ = std::ptrdiff_t{row} * lattice_.pitch;
    if (pass.stage == STAGE_COLLIDE) return collide(pass.pattern);
    typename Cells::Place place;
    place.row = row;
    Cells::find_row_steps(&lattice_, &place);
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      offsets_[i] =
          std::ptrdiff_t{Cells::source_row(&place, i) - row} * lattice_.pitch - Cells::velocity_of(Q, i, 0);
    const bool is_shifted = (pass.pattern & LOADS_SHIFTED) != 0;
    if (pass.stage == STAGE_GEOMETRY) find_impure_tiles();
    this->find_lines(lattice_.fluid.from, masks_ != nullptr, lines_);
    for (int x = 0; x < lattice_.pitch; x += tile_cells) {
      if (pass.stage == STAGE_SCATTER && is_in_band(x)) scatter(x, is_shifted);
      if (pass.stage == STAGE_GEOMETRY && !is_solid(x) && (may_join_band(x) || is_in_band(x)))
        update_geometry(x, is_shifted);
    }
  }

 private:
  /// In the rows around, which is far quicker than to look at each link.
  void find_impure_tiles() {
    for (int x = 0; masks_ != nullptr && x < lattice_.nx; x += tile_cells) {
      Real least = PURE_LEVEL;
      FL_UNROLL
      for (int i = 0; i < Q; ++i)
        for (int n = 0; Cells::velocity_of(Q, i, 0) == 0 && n < tile_cells; n += Real::count)
          least = smaller(least, fabs(Real::load(phases_.band[BAND_LEVEL] + first_ + offsets_[i] + x + n)));
      is_impure_[x / tile_cells] = any_negative(least - PURE_LEVEL) ? 1 : 0;
    }
  }

  [[nodiscard]] bool may_join_band(int x) const {
    const int tile = x / tile_cells, last = count_of(is_impure_) - 1;
    return masks_ == nullptr || is_impure_[tile] + is_impure_[tile == 0 ? last : tile - 1] +
                                        is_impure_[tile == last ? 0 : tile + 1] >
                                    0;
  }

  [[nodiscard, gnu::always_inline]] bool is_in_band(int x) const {
    Real sum = 0;
    FL_UNROLL
    for (int n = 0; n < tile_cells; n += Real::count)
      sum -= Real::load(phases_.band[BAND_MEMBER] + first_ + x + n);
    return any_negative(sum);
  }

  /// Each of `lines` is indexed by x less `origin`.
  [[gnu::noinline]] void collide_cells(int first, int end, Scalar* const* lines, std::ptrdiff_t origin) {
    const typename Physics::Mixture mixture = phases_.mixture;
    const typename Physics::Model model = lattice_.model;
    for (std::ptrdiff_t x = first; x < end; x += Real::count) {
      const auto at = [&](int field) { return phases_.band[field] + first_ + x; };
      const bool has_band = any_negative(-Real::load(at(BAND_MEMBER)));
      Real f[Q], velocity[3];
      load_lines(lines, x - origin, f);
      FL_UNROLL
      for (int i = 0; i < Q; ++i)
        __builtin_prefetch(lines_[i] + x + Q * lattice_.pitch, 0, 2);  // the next row
      Physics::collide_phase_field(&mixture, &model, Real::load(at(BAND_PHI)),
                                   has_band ? Real::load(at(BAND_LEAST_LAG)) : 0, f, velocity);
      store_lines<Physics, false>(lines, x - origin, f);
      for (int axis = 0; has_band && axis < Physics::DIMENSIONS; ++axis)
        store_lanes(at(BAND_VELOCITY + axis), velocity[axis]);
    }
  }

  void collide(int pattern) {
    const auto& fluid = lattice_.fluid;
    this->find_lines(fluid.to, pattern != 0, lines_);
    for (int x = 0, end = 0; x < lattice_.pitch; x = std::max(end, x + tile_cells)) {
      end = fluid.from == fluid.to ? this->end_of_stretch(x, pattern != 0) : x;
      if (end > x) collide_cells(x, end, lines_, 0);
      if (end > x || is_solid(x)) continue;
      load_tile(x, (pattern & LOADS_SHIFTED) != 0, fluid.from, stage_, 0);
      collide_cells(x, x + tile_cells, stage_.lines, x);
      store_tile(x, (pattern & STORES_SHIFTED) != 0, fluid.to, stage_, 0);
    }
  }

  [[nodiscard, gnu::always_inline]] TileBits blocked_at(int x, int i) const {
    return masks_ != nullptr ? cells_with(masks_ + x, 1 << i)
                             : cells_with(sources_ + (i - 1) * INDIRECT_PITCH + x, INT_MIN);
  }

  /// Returns whether the tile has a blocked link.
  bool stage_walls(int x) {
    const bool had_walls = std::exchange(has_walls_, masks_ == nullptr || cells_with(masks_ + x, -1) != 0);
    if (!had_walls && !has_walls_) return false;
    TileBits any = 0;
    FL_UNROLL
    for (int i = 1; i < Q; ++i) {
      const TileBits blocked = blocked_at(x, i);
      Line<Scalar> walled{};
      if (blocked != 0) load_cells(walled, ones_.cells, blocked);
      walled_[i] = walled;
      any |= blocked;
    }
    return any != 0;
  }

  /// The neighbours of a tile at an end of its row, or of listed cells.
  [[gnu::noinline]] void stage_field(int x, int field) {
    const Scalar* const values = phases_.band[field];
    const std::array<TileBits, 3> ends = this->wrapping_cells(x);
    const Line<Scalar> own = Adjacent{first_ + x}.load(values);
    FL_UNROLL
    for (int i = 1; i < Q; ++i) {
      const int along = Cells::velocity_of(Q, i, 0);
      const TileBits open = whole_tile & ~blocked_at(x, i), wrapping = open & ends[along + 1];
      Line<Scalar> line = own;
      if (masks_ == nullptr) {
        load_listed_cells(line, values, sources_ + (i - 1) * INDIRECT_PITCH + x, open);
      } else {
        load_cells(line, values + first_ + x + offsets_[i], open & ~wrapping);
        if (wrapping != 0)
          load_cells(line, values + first_ + x + offsets_[i] + along * lattice_.nx, wrapping);
      }
      neighbours_[field][i] = line;
    }
  }

  /// Calls `visit(around)` for the lanes of a tile, with the neighbours of the fields from `first` up to
  /// `end`.
  template <int first, int end, class Visit>
  [[gnu::always_inline]] void visit_lanes(int x, Visit visit) {
    const bool is_staged = masks_ == nullptr || x == 0 || x + tile_cells >= lattice_.nx;
    for (int field = first; is_staged && field < end; ++field)
      if (Q != 9 || (field != BAND_NORMAL + 2 && field != BAND_VELOCITY + 2)) stage_field(x, field);
    for (int n = 0; n < tile_cells; n += Real::count) {
      Around around{
          .fields = phases_.band,
          .index = first_ + x + n,
          .sources = {},
          .offsets = is_staged ? staged_offsets_ : offsets_,
          .walled = walled_[0].cells + n,
          .arrived = stage_.values[0] + n,
          .left = stage_.values[0] + tile_cells + n,
          .wetting = phases_.wetting + Cells::index_in_row(&lattice_, row_, WETTING_LINES, 0, x + n),
          .arrivals = arrivals_of(x) + n,
          .pitch = lattice_.pitch};
      FL_UNROLL
      for (int field = first; field < end; ++field)
        around.sources[field] =
            is_staged ? neighbours_[field][0].cells + n : phases_.band[field] + around.index;
      visit(around);
    }
  }

  /// Those of a tile lie together.
  [[nodiscard]] Scalar* arrivals_of(int x) const { return phases_.arrivals + own_ + std::ptrdiff_t{x} * Q; }

  /// What the next row is the first to need. Its lines are too many for the processor to fetch ahead by
  /// itself.
  [[gnu::always_inline]] void prefetch_next_row(int x) const {
    const std::ptrdiff_t pitch = lattice_.pitch, next = first_ + x + pitch;
    FL_UNROLL
    for (int field = 0; field < BAND_FIELDS; ++field) {
      if (phases_.band[field] == nullptr) continue;
      __builtin_prefetch(phases_.band[field] + next + (field < BAND_LEVEL ? pitch : 0), 0, 2);
      for (int i = 5; i <= 6 && Q > 9 && field < BAND_LEVEL; ++i)
        __builtin_prefetch(phases_.band[field] + next + pitch + offsets_[i], 0, 2);
    }
    FL_UNROLL
    for (int i = 0; i < Q; ++i) {
      __builtin_prefetch(lattice_.fluid.from + own_ + (Q + i) * pitch + x, 0, 2);
      __builtin_prefetch(lines_[i] + Q * pitch + x, 0, 2);
      __builtin_prefetch(arrivals_of(x) + Q * pitch + i * tile_cells, 1, 2);
    }
  }

  [[gnu::noinline]] void scatter(int x, bool is_shifted) {
    const typename Physics::Mixture mixture = phases_.mixture;
    prefetch_next_row(x);
    load_tile(x, is_shifted, lattice_.fluid.from, stage_, 0);
    load_tile(x, !is_shifted, lattice_.fluid.from, stage_, 1);
    const int has_walls = stage_walls(x) ? 1 : 0;
    visit_lanes<BAND_PHI, BAND_LEVEL>(
        x, [&](const Around& around)
               __attribute__((always_inline)) { Physics::scatter_at_cell(&mixture, &around, has_walls); });
  }

  [[gnu::noinline]] void update_geometry(int x, bool is_shifted) {
    if (is_in_band(x)) {
      FL_UNROLL
      for (int i = 0; i < Q; ++i) {
        __builtin_prefetch(arrivals_of(x + 2 * tile_cells) + i * tile_cells);
        store_cells(stage_.values[i], Adjacent{i * tile_cells}.load(arrivals_of(x)), whole_tile);
      }
      store_tile(x, is_shifted, lattice_.fluid.from, stage_, 0);
    }
    const int has_walls = stage_walls(x) ? 1 : 0;
    visit_lanes<BAND_LEVEL, BAND_LEVEL + 1>(
        x, [&](const Around& around) __attribute__((always_inline)) {
          Physics::update_geometry(&phases_.mixture, &around, has_walls);
        });
  }

  Line<Scalar> ones_, walled_[Q] = {}, neighbours_[BAND_LEVEL + 1][Q];
  Stage<Q, Scalar> stage_;
  const Phases& phases_;
  std::vector<int> is_impure_;  ///< of each tile of the row, with dense addressing
  std::ptrdiff_t first_ = 0, offsets_[Q] = {}, staged_offsets_[Q];
  Scalar* lines_[Q] = {};  ///< of the row
  int row_ = 0;
  bool has_walls_ = false;  ///< in `walled_`
};

}  // namespace
}  // namespace fieldline::lbm
