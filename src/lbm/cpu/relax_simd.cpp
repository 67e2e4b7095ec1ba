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
#include "lbm/physics/fluid.h"
#include "lbm/collisions/table.h"
#include "lbm/physics/collision.h"
#include "lbm/physics/totals.h"
  // clang-format on

  FL_INLINE void load(const Model& model, const Stretch<Scalar>& cells, std::ptrdiff_t x, real (&f)[Q],
                      real* force) {
    load_lines(cells.lines, x, f);
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      force[axis] = model.force[axis];
      if (cells.profile != nullptr) force[axis] *= real::load(cells.profile + axis * cells.pitch + x);
    }
  }

  static constexpr int any_collision = -1;

  /// The collision and the flags `certain` are compiled in, and the flags outside `possible` out.
  template <int collision, int certain, int possible>
  [[gnu::noinline]] static void collide_all(Model model, Stretch<Scalar> cells, Prefetch& ahead) {
    if (collision != any_collision) model.collision = collision;
    model.flags = (model.flags & possible) | certain;
    if ((possible & IS_FORCED) == 0) cells.profile = nullptr;
    const char* next = ahead.next;
    const char* const last = ahead.end;
    const int bytes = ahead.bytes_per_tile / (tile_cells / real::count);
    for (std::ptrdiff_t x = cells.first; x < cells.end; x += real::count) {
      real f[Q], force[3];
      load(model, cells, x, f, force);
      for (const char* const stop = std::min(next + bytes, last); next < stop; next += cache_line_bytes)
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
#ifndef FIELDLINE_FEW_KERNELS
  // Common models have loops of their own, and more of them on the common lattices.
  constexpr bool is_common = (Q == 9 || Q == 19) && sizeof(Scalar) == sizeof(float);
  constexpr int trt = Physics::COLLISION_trt, mrt = Physics::COLLISION_mrt,
                regularized = Physics::COLLISION_regularized;
  if ((model.collision == trt || model.collision == Physics::COLLISION_bgk) && cells.profile == nullptr) {
    Model two_rates = model;
    if (model.collision != trt) two_rates.parameters[0] = model.shear_rate;  // BGK is TRT with equal rates
    if (model.flags == 0) return Physics::template collide_all<trt, 0, 0>(two_rates, cells, ahead);
    if constexpr (is_common)
      if (model.flags == IS_FORCED)
        return Physics::template collide_all<trt, IS_FORCED, 0>(two_rates, cells, ahead);
  }
  if constexpr (is_common) {
    if (model.collision == mrt && (model.flags & (IS_FORCED | HAS_QR)) == 0)
      return Physics::template collide_all<mrt, 0, HAS_SMAGORINSKY>(model, cells, ahead);
    if (model.collision == regularized && (model.flags & (IS_FORCED | HAS_QR)) == 0)
      return Physics::template collide_all<regularized, 0, HAS_SMAGORINSKY>(model, cells, ahead);
  }
  if constexpr (is_common && Q == 19) {
    constexpr int cumulant = Physics::COLLISION_cumulant;
    if (model.collision == cumulant && model.flags == 0)  // as on the levels that resolve a flow
      return Physics::template collide_all<cumulant, 0, 0>(model, cells, ahead);
    if (model.collision == cumulant && model.flags == HAS_QR)
      return Physics::template collide_all<cumulant, HAS_QR, 0>(model, cells, ahead);
    if (model.collision == cumulant && model.flags == (HAS_QR | IS_FORCED) && cells.profile == nullptr)
      return Physics::template collide_all<cumulant, HAS_QR | IS_FORCED, 0>(model, cells, ahead);
  }
#endif
  Physics::template collide_all<Physics::any_collision, 0, -1>(model, cells, ahead);
}

template <int Q, class Scalar, InstructionSet set>
void Stretches<Q, Scalar, set>::add_totals(const Model& model, const Stretch<Scalar>& cells,
                                           const Scalar* is_fluid, Scalar* earlier, Scalar* totals) {
  using Physics = Wide<Q, Scalar>;
  using Real = typename Physics::real;
  for (int x = 0; x < tile_cells; x += Real::count) {
    Real f[Q], force[3], before[3] = {0, 0, 0}, sums[TOTAL_COLUMNS];
    typename Physics::Cell cell;
    Physics::load(model, cells, x, f, force);
    Physics::prepare_cell(&model, force, f, &cell);
    typename Physics::Moments& moments = cell.moments;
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
