#include "bem/cpu/team.hpp"

#define FL_UNROLL_SOURCES
#define FL_UNROLL_COLUMNS

namespace fieldline {
namespace bem {
namespace {

// Each file needs those before it.
// clang-format off
template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool HAS_DIPOLES, int VECTORS>
struct SkeletonKernels : WorkItem {
  using real = Lanes<scalar, 2>;
#include "bem/kernels/parameters.h"
#include "bem/physics/green.h"
#include "bem/physics/equivalent_sources.h"
#include "bem/kernels/points.h"
#include "bem/kernels/values.h"
#include "bem/kernels/skeleton.h"
#include "bem/kernels/couple.h"
};

template <class scalar, bool IS_COMPLEX, int VECTORS>
struct BlockKernels : WorkItem {
  static constexpr bool HAS_DECAY = false;
  using real = Lanes<scalar, sizeof(scalar) / 2>;
#include "bem/kernels/parameters.h"
#include "bem/physics/green.h"
#include "bem/kernels/search.h"
#include "bem/kernels/values.h"
#include "bem/kernels/block_product.h"
#include "bem/kernels/leaf_entries.h"
};
// clang-format on

template <class Real, bool is_complex, bool has_decay, bool has_dipoles, int vectors>
NativeKernel find_in(std::string_view name) {
  using Blocks = BlockKernels<Real, is_complex, 1>;
  return kernel_named<
      per_group<&SkeletonKernels<Real, is_complex, has_decay, has_dipoles, vectors>::couple_skeletons>,
      per_group<&BlockKernels<Real, is_complex, vectors>::multiply_blocks>,
      per_group<&SkeletonKernels<Real, is_complex, has_decay, true, 1>::find_skeletons>,
      per_group<&SkeletonKernels<Real, is_complex, true, true, 1>::interpolate_rows>,
      &Blocks::add_pair_integrals, &Blocks::gather_entries>(name);
}

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::CompressedKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return bem::with_green_options(specialization, [&]<class Real, bool is_complex, bool has_decay>() {
    const auto find = [&]<bool has_dipoles>() {
      return specialization.integer("VECTORS") == 1
                 ? bem::find_in<Real, is_complex, has_decay, has_dipoles, 1>(name)
                 : bem::find_in<Real, is_complex, has_decay, has_dipoles, bem::BATCH>(name);
    };
    // With decay the exponential takes most of the time, so the kernels with dipoles serve all.
    if constexpr (!has_decay)
      if (specialization.integer("HAS_DIPOLES") == 0) return find.template operator()<false>();
    return find.template operator()<true>();
  });
}

}  // namespace fieldline
