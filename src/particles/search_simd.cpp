#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace {

template <class scalar>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
#include "device/kernels/bits.h"
#include "particles/kernels/search.h"
};

}  // namespace

template <>
NativeKernel SimdKernels<struct SearchKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  if (name == "gather_words") return native_kernel<&Kernels<float>::gather_words>();
  if (name == "mark_last_of_cells") return native_kernel<&Kernels<float>::mark_last_of_cells>();
  if (name == "list_cells") return native_kernel<&Kernels<float>::list_cells>();
  if (name == "count_in_cells") return native_kernel<&Kernels<float>::count_in_cells>();
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    if (name == "gather_reals") return native_kernel<&Kernels<Real>::gather_reals>();
    if (name == "find_cell_ids") return native_kernel<&Kernels<Real>::find_cell_ids>();
    return native_kernel<&Kernels<Real>::find_neighbors>();
  });
}

}  // namespace fieldline
