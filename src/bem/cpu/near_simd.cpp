#include "bem/assembly/programs.hpp"
#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace bem {
namespace {

template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool IS_MIXED, int CORNERS>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
  // Each needs those before it.
  // clang-format off
#include "bem/physics/green.h"
#include "bem/kernels/points.h"
#include "bem/kernels/search.h"
#include "bem/physics/integrand.h"
#include "bem/kernels/cells.h"
#include "bem/kernels/pair.h"
#include "bem/kernels/by_edges.h"
#include "bem/kernels/sauter_schwab.h"
#include "bem/kernels/near.h"
  // clang-format on
};

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::NearKernels, this_instruction_set>::find(std::string_view name,
                                                                       const Specialization& specialization) {
  return bem::with_operator_options(
      specialization, [&]<class Real, auto... options>() {
        using Kernels = bem::Kernels<Real, options...>;
        if (name == "near_simple") return native_kernel<&Kernels::near_simple>();
        if (name == "near_adaptive") return native_kernel<&Kernels::near_adaptive>();
        return name == "add_near_blocks" ? native_kernel<&Kernels::add_near_blocks>() : NativeKernel();
      });
}

}  // namespace fieldline
