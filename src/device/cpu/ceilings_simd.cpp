#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace {

template <class scalar>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
#include "device/kernels/ceilings.h"
};

}  // namespace

template <>
NativeKernel SimdKernels<struct Ceilings, this_instruction_set>::find(std::string_view /*name*/,
                                                                      const Specialization& specialization) {
  return with_precision(specialization.precision,
                        []<class Real>(Real) { return native_kernel<&Kernels<Real>::multiply_add>(); });
}

}  // namespace fieldline
