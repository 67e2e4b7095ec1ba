#pragma once

// The kernels of two phases that take one cell at a time, as C++.

#include "lbm/cpu/cell_kernels.hpp"
#include "lbm/multiphase/phase_programs.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct PhaseKernels : WorkItem {
  using stored = Scalar;
  using scalar = Scalar;
  using real = Scalar;
  using slot_index = int64;
  using Model = typename ModelOf<Scalar>::Model;
  using Mixture = typename MixtureOf<Scalar>::Mixture;
  // Each needs those before it.
  // clang-format off
#include "lbm/physics/fluid.h"
#include "lbm/physics/phase_fields.h"
#include "lbm/physics/phase_collision.h"
#include "lbm/physics/interface.h"
#include "lbm/physics/phase_field.h"
#include "lbm/boundaries/table.h"
#include "lbm/kernels/parameters.h"
#include "lbm/kernels/phase_parameters.h"
#include "lbm/kernels/addressing.h"
#include "lbm/kernels/border.h"
#include "lbm/kernels/phase_cells.h"
#include "lbm/kernels/phase_border.h"
#include "lbm/kernels/interface_cells.h"
#include "lbm/kernels/interface_stages.h"
#include "lbm/kernels/interface_border.h"
#include "lbm/kernels/interface_walls.h"
#include "lbm/kernels/phase_views.h"
  // clang-format on
};

/// Calls `find.operator()<Q, Scalar>()` for what the specialization defines.
template <class Find>
NativeKernel find_phase_specialized(const Specialization& specialization, Find find) {
  return with_precision(specialization.precision, [&]<class Scalar>(Scalar) {
    return specialization.integer("Q") == 9 ? find.template operator()<9, Scalar>()
                                            : find.template operator()<19, Scalar>();
  });
}

}  // namespace
}  // namespace fieldline::lbm
