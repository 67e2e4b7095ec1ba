#include "bem/cpu/team.hpp"

#define FL_UNROLL_SOURCES
#define FL_UNROLL_COLUMNS

namespace fieldline {
namespace bem {
namespace {

// Each file needs those before it.
// clang-format off
template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool HAS_DIPOLES, int VECTORS>
struct PoleKernels : WorkItem {
  using real = Lanes<scalar, 2>;
#include "bem/physics/green.h"
#include "bem/physics/poles.h"
#include "bem/kernels/points.h"
#include "bem/kernels/values.h"
#include "bem/kernels/skeleton.h"
#include "bem/kernels/couple.h"
};

template <class scalar, bool IS_COMPLEX, int VECTORS>
struct BlockKernels : WorkItem {
  static constexpr bool HAS_DECAY = false;
  using real = Lanes<scalar, sizeof(scalar) / 2>;
#include "bem/physics/green.h"
#include "bem/kernels/search.h"
#include "bem/kernels/values.h"
#include "bem/kernels/block_product.h"
#include "bem/kernels/leaf_entries.h"
};
// clang-format on

template <class Real, bool is_complex, bool has_decay, int vectors>
NativeKernel find_product(std::string_view name, const Specialization& specialization) {
  if (name == "multiply_blocks")
    return native_group_kernel<&BlockKernels<Real, is_complex, vectors>::multiply_blocks>();
  if (name != "couple_skeletons") return {};
  if constexpr (!has_decay)
    if (specialization.integer("HAS_DIPOLES") == 0)
      return native_group_kernel<&PoleKernels<Real, is_complex, false, false, vectors>::couple_skeletons>();
  return native_group_kernel<&PoleKernels<Real, is_complex, has_decay, true, vectors>::couple_skeletons>();
}

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::CompressedKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return bem::with_green_options(specialization, [&]<class Real, class IsComplex, class HasDecay>(
                                                     Real, IsComplex, HasDecay) {
    constexpr bool is_complex = IsComplex::value, has_decay = HasDecay::value;
    using Blocks = bem::BlockKernels<Real, is_complex, 1>;
    if (name == "add_pair_integrals") return native_kernel<&Blocks::add_pair_integrals>();
    if (name == "gather_entries") return native_kernel<&Blocks::gather_entries>();
    if (name == "find_skeletons")
      return native_group_kernel<&bem::PoleKernels<Real, is_complex, has_decay, true, 1>::find_skeletons>();
    if (name == "interpolate_rows")
      return native_group_kernel<&bem::PoleKernels<Real, is_complex, true, true, 1>::interpolate_rows>();
    return specialization.integer("VECTORS") == 1
               ? bem::find_product<Real, is_complex, has_decay, 1>(name, specialization)
               : bem::find_product<Real, is_complex, has_decay, bem::BATCH>(name, specialization);
  });
}

}  // namespace fieldline
