#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace {

template <class scalar>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
#include "device/kernels/bits.h"
#include "particles/kernels/search_parameters.h"
// After the parameters, which it takes.
#include "particles/kernels/search.h"
};

}  // namespace

template <>
NativeKernel SimdKernels<struct SearchKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    using K = Kernels<Real>;
    using Integers = Kernels<float>;  // these are the same in both precisions
    return kernel_named<&Integers::gather_words, &Integers::mark_last_of_cells, &Integers::list_cells,
                        &Integers::count_in_cells, &K::gather_reals, &K::find_cell_ids, &K::find_neighbors>(
        name);
  });
}

}  // namespace fieldline
