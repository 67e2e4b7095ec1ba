#include "bem/cpu/variants.hpp"

namespace fieldline {
namespace bem {
namespace {

template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool HAS_GRADIENT>
struct Kernels : WorkItem {
  using real = Lanes<scalar, 2>;
  // Each needs those before it.
  // clang-format off
#include "bem/kernels/parameters.h"
#include "bem/kernels/points.h"
#include "bem/physics/green.h"
#include "bem/kernels/cells.h"
#include "bem/kernels/green_samples.h"
#include "bem/kernels/potential.h"
  // clang-format on
};

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::FieldKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return bem::with_green_options(specialization, [&]<class Real, bool is_complex, bool has_decay>() {
    using Values = bem::Kernels<Real, is_complex, has_decay, false>;
    using Gradients = bem::Kernels<Real, is_complex, has_decay, true>;
    using Waves = bem::Kernels<Real, true, has_decay, false>;  // only they have a far field
    if (specialization.integer("HAS_GRADIENT") != 0) return kernel_named<&Gradients::potential_at>(name);
    return kernel_named<&Values::potential_at, &Waves::far_field_at, &Values::green_samples>(name);
  });
}

}  // namespace fieldline
