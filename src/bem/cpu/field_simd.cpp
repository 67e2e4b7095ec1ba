#include "bem/assembly/programs.hpp"
#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace bem {
namespace {

template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool HAS_GRADIENT>
struct Kernels : WorkItem {
  using real = Lanes<scalar, 2>;
  // Each needs those before it.
  // clang-format off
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
  return bem::with_green_options(
      specialization, [&]<class Real, class IsComplex, class HasDecay>(Real, IsComplex, HasDecay) {
        using Values = bem::Kernels<Real, IsComplex::value, HasDecay::value, false>;
        using Gradients = bem::Kernels<Real, IsComplex::value, HasDecay::value, true>;
        if (name == "green_samples") return native_kernel<&Values::green_samples>();
        if (name == "far_field_at") return native_kernel<&Values::far_field_at>();
        if (name != "potential_at") return NativeKernel();
        return specialization.integer("HAS_GRADIENT") != 0 ? native_kernel<&Gradients::potential_at>()
                                                           : native_kernel<&Values::potential_at>();
      });
}

}  // namespace fieldline
