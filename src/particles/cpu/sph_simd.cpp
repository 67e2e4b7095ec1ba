#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace {

#define SPH_ON_LANES
#define SPH_PLANAR is_planar
#define SPH_PERIODIC (is_plain ? 0 : cells->periodic_axes)
#define SPH_REACH (is_plain ? 1 : cells->reach)
#define SPH_SPLIT cells->layers.stride
#define SPH_CUBIC (!is_plain && physics->smoothing.is_cubic)
#define SPH_SHIFTING (is_plain || physics->shifting.is_on)

/// The options come from the parameters, but for those of the usual case, which are compiled in.
template <class scalar, bool is_planar, bool is_plain = false>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
  // clang-format off
#include "device/kernels/quick.h"
#include "particles/physics/vec4.h"
#include "particles/physics/tensor.h"
#include "particles/physics/smoothing.h"
#include "particles/physics/continuity.h"
#include "particles/physics/momentum.h"
#include "particles/physics/contact.h"
#include "particles/physics/shifting.h"
#include "particles/physics/wall.h"
#include "particles/kernels/tables.h"
#include "particles/kernels/parameters.h"
#include "particles/kernels/storage.h"
#include "particles/kernels/cells.h"
#include "particles/kernels/lists.h"
#include "particles/kernels/sides.h"
#include "particles/kernels/beside_walls.h"
#include "particles/kernels/fluid.h"
#include "particles/kernels/walls.h"
#include "particles/kernels/meters.h"
#include "particles/kernels/loads.h"
#include "particles/kernels/messages.h"
  // clang-format on
};

template <bool is_planar>
NativeKernel find_sph_kernel(std::string_view name, const Specialization& specialization) {
  const auto option = [&](const char* key) { return specialization.integer(key); };
  if (specialization.precision == Precision::float32 && option("SPH_REACH") == 1 &&
      option("SPH_SHIFTING") == 1 && option("SPH_PERIODIC") + option("SPH_CUBIC") == 0) {
    using Plain = Kernels<float, is_planar, true>;
    if (NativeKernel kernel = kernel_named<&Plain::find_stresses, &Plain::accelerate_fluid>(name))
      return kernel;
  }
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    using K = Kernels<Real, is_planar>;
    return kernel_named<&K::import_vec4, &K::export_vec4, &K::gather_particles, &K::find_starts,
                        &K::drift_fluid, &K::find_stresses, &K::accelerate_fluid, &K::move_walls,
                        &K::flag_cells, &K::clear_flags, &K::sample_points, &K::survey_fluid,
                        &K::fold_surveys, &K::load_panels, &K::load_walls, &K::sum_loads, &K::find_zones,
                        &K::mark_chosen, &K::list_marked, &K::move_records>(name);
  });
}

}  // namespace

template <>
NativeKernel SimdKernels<struct SphKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return specialization.integer("SPH_PLANAR") != 0 ? find_sph_kernel<true>(name, specialization)
                                                   : find_sph_kernel<false>(name, specialization);
}

}  // namespace fieldline
