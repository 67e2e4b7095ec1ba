#include "device/cpu/lanes.hpp"
#include "shape_model/kmeans_program.hpp"

namespace fieldline {
namespace {

template <class scalar>
struct Kernels : WorkItem {
  using real = Lanes<scalar, this_instruction_set == InstructionSet::avx512 ? 2 : 1>;
  static constexpr int ITEM_POINTS = native_item_points;
#include "shape_model/kernels/kmeans_layout.h"
// After the layout, which they use.
#include "shape_model/kernels/kmeans.h"
};

}  // namespace

template <>
NativeKernel SimdKernels<KMeansKernels, this_instruction_set>::find(std::string_view name,
                                                                    const Specialization& specialization) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    using K = Kernels<Real>;
    return kernel_named<&K::find_nearest_centers, &K::sum_chunks_of_clusters, &K::add_chunks_of_clusters>(
        name);
  });
}

}  // namespace fieldline
