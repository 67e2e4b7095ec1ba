#include "bem/cpu/team.hpp"

#define FL_UNROLL_TEST_POINTS
#define FL_UNROLL_TRIAL_POINTS
#define FAR_POINTS pairs.far_points
#define HAS_CURLS has_hypersingular_term(pairs.settings)

namespace fieldline {
namespace bem {
namespace {

template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool IS_MIXED, int CORNERS>
struct Kernels : WorkItem {
  using real = Lanes<scalar, HAS_DECAY ? 1 : 2>;
  // Each needs those before it.
  // clang-format off
#include "bem/kernels/parameters.h"
#include "bem/physics/green.h"
#include "bem/kernels/search.h"
#include "bem/physics/integrand.h"
#include "bem/physics/far_pair.h"
#include "bem/kernels/leaf_blocks.h"
  // clang-format on
};

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::LeafKernels, this_instruction_set>::find(std::string_view name,
                                                                       const Specialization& specialization) {
  return bem::with_operator_options(
      specialization, [&]<class Real, auto... options>() {
        return kernel_named<per_group<&bem::Kernels<Real, options...>::fill_leaf_blocks>>(name);
      });
}

}  // namespace fieldline
