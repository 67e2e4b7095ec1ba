#pragma once

// The stages of two phases in one row, in SIMD lanes. Only *_simd.cpp files include this.

#include <climits>

#include "lbm/cpu/lines.hpp"
#include "lbm/cpu/phase_kernels.hpp"
#include "lbm/cpu/row_slots.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct WidePhases {
  using scalar = Scalar;
  using real = Lanes<Scalar>;
  using Model = typename ModelOf<Scalar>::Model;
  using Mixture = typename MixtureOf<Scalar>::Mixture;
  // Each needs those before it.
  // clang-format off
#include "lbm/physics/fluid.h"
#include "lbm/physics/phase_fields.h"
#include "lbm/physics/phase_collision.h"
  // clang-format on
};

template <int Q, class Scalar>
class PhaseRowWorker : RowSlots<Q, PhaseKernels<Q, Scalar>> {
  using Slots = RowSlots<Q, PhaseKernels<Q, Scalar>>;
  using Slots::lattice_, Slots::own_, Slots::masks_, Slots::sources_, Slots::is_solid, Slots::load_tile;
  using Cells = PhaseKernels<Q, Scalar>;
  using Phases = typename Cells::Phases;
  using Distribution = typename Cells::Distribution;
  using Physics = WidePhases<Q, Scalar>;
  using Real = typename Physics::real;
  using PhaseCell = typename Physics::PhaseCell;

 public:
  PhaseRowWorker(const typename Cells::Lattice& lattice, const Phases& phases)
      : Slots(lattice),
        phases_(phases),
        fluid_(lattice.fluid),
        phi_lattice_(phases.phi_lattice),
        spacing_(lattice.pitch / tile_cells + 1),
        buffer_(6 * spacing_) {
    std::ranges::fill(ones_.cells, 1);
  }

  void run(const Pass& pass, int row) {
    const bool is_shifted = (pass.pattern & LOADS_SHIFTED) != 0;
    Slots::turn_to(row, is_shifted && pass.stage != STAGE_POTENTIAL);
    row_ = row;
    phis_ = phases_.phis + row * lattice_.pitch;
    potentials_ = phases_.potentials + row * lattice_.pitch;
    if (pass.stage == STAGE_COLLIDE) collide(pass.pattern);
    if (pass.stage == STAGE_GATHER) gather(is_shifted);
    if (pass.stage == STAGE_POTENTIAL) differentiate<FREE_ENERGY, STAGE_POTENTIAL>();
  }

 private:
  /// The gradient of phi, and then that of the potential. Sums borrow the first.
  [[nodiscard]] Scalar* line(int n) { return buffer_[n * spacing_].cells; }

  [[nodiscard, gnu::always_inline]] PhaseCell fields_at(std::ptrdiff_t x) const {
    PhaseCell cell{};
    cell.phi = Real::load(phis_ + x);
    cell.potential = Real::load(potentials_ + x);
    return cell;
  }

  /// The rows of a wavefront lie in the third cache at best, and their lines are too short for the processor
  /// to fetch ahead by itself.
  [[gnu::always_inline]] void prefetch_next_row(Scalar* const* lines, std::ptrdiff_t x) const {
    FL_UNROLL
    for (int i = 0; i < Q; ++i) __builtin_prefetch(lines[i] + x + Q * lattice_.pitch, 0, 2);
  }

  /// The tiles of the stage in `differentiate`.
  enum { staged_phis = 0, staged_potentials = tile_cells, staged_walls = 2 * tile_cells };

  /// Puts the fields around a tile on the stage, and which of its links are blocked. `around` has the place
  /// that each direction comes from at the start of the row.
  [[gnu::noinline]] void stage_neighbours(int x, const std::ptrdiff_t* around) {
    const Scalar *const phis = phases_.phis, *const potentials = phases_.potentials;
    const Line<Scalar> own_phis = Adjacent{x}.load(phis_), own_potentials = Adjacent{x}.load(potentials_);
    const auto stage = [&](int i, TileBits blocked, auto load) __attribute__((always_inline)) {
      Line<Scalar> phi = own_phis, potential = own_potentials, walled{};
      load(phi, phis, whole_tile & ~blocked);
      load(potential, potentials, whole_tile & ~blocked);
      load_cells(walled, ones_.cells, blocked);
      store_cells(stage_.values[i] + staged_phis, phi, whole_tile);
      store_cells(stage_.values[i] + staged_potentials, potential, whole_tile);
      store_cells(stage_.values[i] + staged_walls, walled, whole_tile);
    };
    if (masks_ == nullptr) {
      for (int i = 1; i < Q; ++i) {
        const int* const sources = sources_ + (i - 1) * INDIRECT_PITCH + x;
        stage(i, cells_with(sources, INT_MIN), [&](Line<Scalar>& line, const Scalar* field, TileBits open) {
          load_listed_cells(line, field, sources, open);
        });
      }
      return;
    }
    const std::array<TileBits, 3> ends = this->wrapping_cells(x);
    const int* const masks = masks_ + x;
    const int nx = lattice_.nx;
    FL_UNROLL
    for (int i = 1; i < Q; ++i) {
      const int along = Cells::velocity_of(Q, i, 0);
      stage(
          i, cells_with(masks, 1 << i),
          [&](Line<Scalar> & line, const Scalar* field, TileBits open) __attribute__((always_inline)) {
            const TileBits wrapping = along == 0 ? 0 : open & ends[along + 1];
            load_cells(line, field + x + around[i], open & ~wrapping);
            if (wrapping != 0) load_cells(line, field + x + around[i] + along * nx, wrapping);
          });
    }
  }

  /// Before a collision, writes the gradients to the buffer. In the stage of the potential, writes that.
  template <int kind, int stage>
  [[gnu::noinline]] void differentiate() {
    const typename Physics::Mixture mixture = phases_.mixture;
    const Scalar *const phis = phases_.phis, *const potentials = phases_.potentials;
    Scalar* const out = stage == STAGE_POTENTIAL ? potentials_ : line(0);
    const std::ptrdiff_t pitch = lattice_.pitch, apart = spacing_ * tile_cells;
    typename Cells::Place place;
    place.row = row_;
    Cells::find_row_steps(&lattice_, &place);
    std::ptrdiff_t around[Q];
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      around[i] = Cells::source_row(&place, i) * pitch - Cells::velocity_of(Q, i, 0);
    const auto take_tile = [&]<bool is_staged>(std::ptrdiff_t tile) __attribute__((always_inline)) {
      for (std::ptrdiff_t n = 0, x = tile; n < tile_cells; n += Real::count, x += Real::count) {
        PhaseCell cell = fields_at(x);
        Real phi_rises[Q]{}, potential_rises[Q]{}, walled[Q]{};
        FL_UNROLL
        for (int i = 1; i < Q; ++i) {
          const Scalar* const staged = stage_.values[i] + n;
          phi_rises[i] = Real::load(is_staged ? staged + staged_phis : phis + x + around[i]) - cell.phi;
          potential_rises[i] =
              Real::load(is_staged ? staged + staged_potentials : potentials + x + around[i]) -
              cell.potential;
          walled[i] = Real::load(staged + staged_walls);
        }
        const Real wetting =
            is_staged && phases_.wetting != nullptr ? Real::load(phases_.wetting + around[0] + x) : 0;
        Physics::find_cell_slopes(kind, &mixture, is_staged, walled, wetting, phi_rises, potential_rises,
                                  &cell);
        if (stage == STAGE_POTENTIAL)
          store_lanes(out + x, Physics::chemical_potential(&mixture, cell.phi, cell.phi_slopes.laplacian));
        FL_UNROLL
        for (int axis = 0; axis < (stage == STAGE_COLLIDE ? Physics::DIMENSIONS : 0); ++axis) {
          if (kind == SHAN_CHEN) store_lanes(out + axis * apart + x, cell.phi_slopes.gradient[axis]);
          store_lanes(out + (3 + axis) * apart + x, cell.potential_slopes.gradient[axis]);
        }
      }
    };
    for (int tile = 0; tile < pitch; tile += tile_cells) {
      if (this->is_plain(tile)) {
        take_tile.template operator()<false>(tile);
      } else if (!is_solid(tile)) {
        stage_neighbours(tile, around);
        take_tile.template operator()<true>(tile);
      }
    }
  }

  /// Where the populations of some cells are: each line is indexed by x less `origin`.
  struct Lines {
    Scalar* const* fluid;
    Scalar* const* phi;
    std::ptrdiff_t origin;
  };

  template <int kind>
  [[gnu::noinline]] void collide_cells(int first, int end, Lines lines, Scalar* errors) {
    const typename Physics::Mixture mixture = phases_.mixture;
    const typename Physics::Model model = lattice_.model;
    const Scalar* const gradients = line(0);
    const std::ptrdiff_t apart = spacing_ * tile_cells;
    for (std::ptrdiff_t x = first; x < end; x += Real::count) {
      const std::ptrdiff_t at = x - lines.origin;
      PhaseCell cell = fields_at(x);
      FL_UNROLL
      for (int axis = 0; axis < Physics::DIMENSIONS; ++axis) {
        cell.phi_slopes.gradient[axis] = Real::load(gradients + axis * apart + x);
        cell.potential_slopes.gradient[axis] = Real::load(gradients + (3 + axis) * apart + x);
      }
      Real f[Q];
      typename Physics::Hermite target;
      load_lines(lines.fluid, at, f);
      prefetch_next_row(fluid_lines_, x);
      Real error = Real::load(errors + x);
      if (kind == LIQUID_VAPOUR) {
        Physics::collide_vapour(&mixture, &model, &cell, f, &error);
        store_lanes(errors + x, error);
      } else {
        Physics::collide_fluid(kind, &mixture, &model, &cell, f, &target);
      }
      store_lines<Physics, false>(lines.fluid, at, f);
      if (kind == LIQUID_VAPOUR) continue;
      prefetch_next_row(phi_lines_, x);
      Physics::emit_phi(kind, &target, cell.phi, error, f);
      store_lines<Physics, false>(lines.phi, at, f);
    }
  }

  void collide(int pattern) {
    const int kind = phases_.kind;
    if (kind == FREE_ENERGY) differentiate<FREE_ENERGY, STAGE_COLLIDE>();
    if (kind == SHAN_CHEN) differentiate<SHAN_CHEN, STAGE_COLLIDE>();
    if (kind == LIQUID_VAPOUR) differentiate<LIQUID_VAPOUR, STAGE_COLLIDE>();
    const auto collide_kind = kind == FREE_ENERGY ? &PhaseRowWorker::collide_cells<FREE_ENERGY>
                              : kind == SHAN_CHEN ? &PhaseRowWorker::collide_cells<SHAN_CHEN>
                                                  : &PhaseRowWorker::collide_cells<LIQUID_VAPOUR>;
    const bool has_phi = kind != LIQUID_VAPOUR, stores_shifted = (pattern & STORES_SHIFTED) != 0;
    Scalar* const errors = has_phi ? phi_lattice_.from + own_ : phases_.errors + row_ * lattice_.pitch;
    this->find_lines(fluid_.to, pattern != 0, fluid_lines_);
    this->find_lines(has_phi ? phi_lattice_.to : fluid_.to, pattern != 0, phi_lines_);
    for (int x = 0, end = 0; x < lattice_.pitch; x = std::max(end, x + tile_cells)) {
      end = fluid_.from == fluid_.to ? this->end_of_stretch(x, pattern != 0) : x;
      if (end > x) (this->*collide_kind)(x, end, {fluid_lines_, phi_lines_, 0}, errors);
      if (end > x || is_solid(x)) continue;
      load_tile(x, (pattern & LOADS_SHIFTED) != 0, fluid_.from, stage_, 0);
      (this->*collide_kind)(x, x + tile_cells, {stage_.lines, phi_stage_.lines, x}, errors);
      this->store_tile(x, stores_shifted, fluid_.to, stage_, 0);
      if (has_phi) this->store_tile(x, stores_shifted, phi_lattice_.to, phi_stage_, 0);
    }
  }

  /// Writes the sum of each cell's populations, or the change of its phi, to the first line of the buffer.
  [[gnu::noinline]] void sum_populations(bool is_shifted, const Scalar* populations, bool is_phi) {
    Scalar* lines[Q];
    Scalar* const sums = line(0);
    this->find_lines(const_cast<Scalar*>(populations), is_shifted, lines);
    for (int first = 0, end = 0; first < lattice_.pitch; first = end) {
      end = this->end_of_stretch(first, is_shifted);
      const bool is_staged = end == first;
      if (is_staged) end += tile_cells;
      if (is_staged && is_solid(first)) continue;
      if (is_staged) load_tile(first, is_shifted, populations, stage_, 0);
      Scalar* const* const from = is_staged ? stage_.lines : lines;
      for (std::ptrdiff_t x = first, at = is_staged ? 0 : first; x < end;
           x += Real::count, at += Real::count) {
        Real f[Q];
        load_lines(from, at, f);
        prefetch_next_row(lines, x);
        const Real level = is_phi ? Physics::phi_level(phases_.kind, Real::load(phis_ + x)) : 0;
        store_lanes(sums + x, f[0] + Physics::sum_beyond(level, f));
      }
    }
  }

  void gather(bool is_shifted) {
    for (const bool is_phi : {false, true}) {
      if (phases_.kind == (is_phi ? LIQUID_VAPOUR : FREE_ENERGY)) continue;
      sum_populations(is_shifted, is_phi ? phi_lattice_.from : fluid_.from, is_phi);
      for (int tile = 0; tile < lattice_.pitch; tile += tile_cells) {
        if (is_solid(tile)) continue;
        for (int x = tile; x < tile + tile_cells; x += Real::count) {
          PhaseCell cell = fields_at(x);
          const Real sum = Real::load(line(0) + x);
          if (is_phi) {
            store_lanes(phi_lattice_.from + own_ + x, Physics::add_keeping_error(&cell.phi, sum));
          } else {
            Physics::take_density(phases_.kind, sum, &cell);
            store_lanes(potentials_ + x, cell.potential);
          }
          store_lanes(phis_ + x, cell.phi);
        }
      }
    }
  }

  Line<Scalar> ones_;
  const Phases& phases_;
  const Distribution &fluid_, &phi_lattice_;
  Stage<Q, Scalar> stage_, phi_stage_;
  std::ptrdiff_t spacing_;  ///< of the buffer's lines, in tiles
  std::vector<Line<Scalar>> buffer_;
  int row_ = 0;
  Scalar *fluid_lines_[Q] = {}, *phi_lines_[Q] = {};  ///< of the row that collides
  Scalar *phis_ = nullptr, *potentials_ = nullptr;
};

}  // namespace
}  // namespace fieldline::lbm
