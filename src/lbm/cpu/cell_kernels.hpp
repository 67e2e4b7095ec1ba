#pragma once

// The kernels that take one cell at a time, as C++.

#include "fieldline/device/native.hpp"
#include "lbm/cpu/relax.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Stored>
struct CellKernels : WorkItem {
  using stored = Stored;
  using scalar = Arithmetic<Stored>;
  using real = scalar;
  using slot_index = int64;
  using Model = typename ModelOf<scalar>::Model;
  static constexpr int RECORD_LANES = 1;  // NOLINT(readability-identifier-naming): as the kernels spell it
  // Each needs those before it.
  // clang-format off
#include "lbm/physics/fluid.h"
#include "lbm/collisions/entropic.h"
#include "lbm/boundaries/table.h"
#include "lbm/kernels/parameters.h"
#include "lbm/kernels/addressing.h"
#include "lbm/kernels/border.h"
#include "lbm/kernels/leaks.h"
#include "lbm/kernels/links.h"
#include "lbm/kernels/fields.h"
#include "lbm/kernels/means.h"
#include "lbm/physics/wall_law.h"
#include "lbm/kernels/wall_model.h"
#include "lbm/physics/totals.h"
#include "lbm/kernels/transfer.h"
#include "lbm/kernels/reflux.h"
  // clang-format on
};

/// Calls `find.operator()<Q, Stored>()` for what the specialization defines.
template <class Find>
NativeKernel find_specialized(const Specialization& specialization, Find find) {
  const auto with_storage = [&]<int Q>() {
    if (specialization.precision == Precision::float64) return find.template operator()<Q, double>();
    return specialization.definitions.at("stored") == "binary16" ? find.template operator()<Q, binary16>()
                                                                 : find.template operator()<Q, float>();
  };
  const long long q = specialization.integer("Q");
  return q == 9    ? with_storage.template operator()<9>()
         : q == 15 ? with_storage.template operator()<15>()
         : q == 19 ? with_storage.template operator()<19>()
                   : with_storage.template operator()<27>();
}

}  // namespace
}  // namespace fieldline::lbm
