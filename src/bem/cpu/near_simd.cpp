#include "bem/cpu/variants.hpp"

namespace fieldline {
namespace bem {
namespace {

template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool IS_MIXED, int CORNERS>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
  // Each needs those before it.
  // clang-format off
#include "bem/kernels/parameters.h"
#include "bem/physics/green.h"
#include "bem/kernels/points.h"
#include "bem/kernels/search.h"
#include "bem/physics/integrand.h"
#include "bem/kernels/cells.h"
#include "bem/kernels/pair.h"
#include "bem/kernels/closed_form.h"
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
      specialization, [&]<class Real, bool is_complex, bool has_decay, bool is_mixed, int corners>() {
        // Beside the mixed integrand and the subdivision, the test for decay costs little.
        using K = bem::Kernels<Real, is_complex, has_decay || is_mixed, is_mixed, corners>;
        // Adding the blocks does not depend on the integrand.
        using General = bem::Kernels<Real, is_complex, true, true, corners>;
        return kernel_named<&K::near_simple, &K::near_adaptive, &General::add_near_blocks>(name);
      });
}

}  // namespace fieldline
