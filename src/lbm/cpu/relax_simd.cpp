#include "lbm/cpu/relax.hpp"

#include "lbm/cpu/lines.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct Wide {
  using scalar = Scalar;
  using real = Lanes<Scalar>;
  using Model = typename ModelOf<Scalar>::Model;
  // Each needs those before it.
  // clang-format off
#include "lbm/physics/velocities.h"
#include "lbm/physics/moments.h"
#include "lbm/physics/entropic.h"
#include "lbm/physics/collision.h"
#include "lbm/physics/totals.h"
  // clang-format on

  FL_INLINE void load(const Stretch<Scalar>& cells, std::ptrdiff_t x, real (&f)[Q], real* force) {
    load_lines(cells.lines, x, f);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      force[axis] = cells.force[axis];
      if (cells.profile != nullptr) force[axis] *= real::load(cells.profile + axis * cells.pitch + x);
    }
  }

  /// The flags `certain` are compiled in, and those outside `possible` out.
  template <int certain, int possible>
  [[gnu::noinline]] static void relax(Model model, Stretch<Scalar> cells, Prefetch& ahead) {
    model.flags = (model.flags & possible) | certain;
    if ((possible & IS_FORCED) == 0) cells.profile = nullptr;
    const char* next = ahead.next;
    const char* const last = ahead.end;
    const int share = ahead.bytes_per_tile / (tile_cells / real::count);
    for (std::ptrdiff_t x = cells.first; x < cells.end; x += real::count) {
      real f[Q], force[3];
      load(cells, x, f, force);
      for (const char* const stop = std::min(next + share, last); next < stop; next += 64)
        __builtin_prefetch(next, 0, 2);
      collide(&model, force, f);
      store_lines<Wide>(cells.lines, x, f);
    }
    ahead.next = next;
  }
};

}  // namespace

template <int Q, class Scalar, InstructionSet set>
void Stretches<Q, Scalar, set>::collide(const Model& model, const Stretch<Scalar>& cells, Prefetch& ahead) {
  using Physics = Wide<Q, Scalar>;
  // The common models of the common lattices have loops of their own.
  constexpr bool is_common = (Q == 9 || Q == 19) && sizeof(Scalar) == sizeof(float);
  if (model.flags == 0) return Physics::template relax<0, 0>(model, cells, ahead);
  if constexpr (is_common) {
    if (model.flags == IS_FORCED && cells.profile == nullptr)
      return Physics::template relax<IS_FORCED, 0>(model, cells, ahead);
    if ((model.flags & ~HAS_EDDY_VISCOSITY) == HAS_STRESS_RATES)
      return Physics::template relax<HAS_STRESS_RATES, HAS_EDDY_VISCOSITY>(model, cells, ahead);
  }
  Physics::template relax<0, -1>(model, cells, ahead);
}

template <int Q, class Scalar, InstructionSet set>
void Stretches<Q, Scalar, set>::add_totals(const Model& model, const Stretch<Scalar>& cells,
                                           const Scalar* is_fluid, Scalar* earlier, Scalar* totals) {
  using Physics = Wide<Q, Scalar>;
  using Real = typename Physics::real;
  for (int x = 0; x < tile_cells; x += Real::count) {
    Real f[Q], force[3], before[3] = {0, 0, 0}, sums[TOTAL_COLUMNS];
    typename Physics::Pairs pairs;
    typename Physics::Moments moments;
    Physics::load(cells, x, f, force);
    Physics::prepare_collision(&model, force, f, &pairs, &moments);
    moments.density *= Real::load(is_fluid + x);
    for (int axis = 0; axis < Physics::DIMENSIONS; ++axis) {
      moments.velocity[axis] *= Real::load(is_fluid + x);
      if (earlier == nullptr) continue;
      before[axis] = Real::load(earlier + axis * cells.pitch + x);
      store_lanes(earlier + axis * cells.pitch + x, moments.velocity[axis]);
    }
    for (int column = 0; column < TOTAL_COLUMNS; ++column)
      sums[column] = Real::load(totals + column * tile_cells + x);
    Physics::add_to_totals(&moments, before, sums);
    for (int column = 0; column < TOTAL_COLUMNS; ++column)
      store_lanes(totals + column * tile_cells + x, sums[column]);
  }
}

template struct Stretches<9, float, this_instruction_set>;
template struct Stretches<15, float, this_instruction_set>;
template struct Stretches<19, float, this_instruction_set>;
template struct Stretches<27, float, this_instruction_set>;
template struct Stretches<9, double, this_instruction_set>;
template struct Stretches<15, double, this_instruction_set>;
template struct Stretches<19, double, this_instruction_set>;
template struct Stretches<27, double, this_instruction_set>;

}  // namespace fieldline::lbm
