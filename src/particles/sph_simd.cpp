#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace {

#define SPH_ON_LANES
#define SPH_PLANAR layout[layout_planar]
#define SPH_PERIODIC (is_plain ? 0 : layout[layout_periodic])
#define SPH_REACH (is_plain ? 1 : layout[layout_reach])
#define SPH_CUBIC (!is_plain && layout[layout_cubic])
#define SPH_SHIFTING (!is_plain && layout[layout_shifting])
#define SPH_SPLIT layout[layout_slab_stride]

/// The options come from the table, but for those of the usual case, which are compiled in.
template <class scalar, bool is_plain = false>
struct Kernels : WorkItem {
  using real = Lanes<scalar>;
  // clang-format off
#include "particles/kernels/tables.h"
#include "particles/kernels/quads.h"
#include "particles/physics/smoothing.h"
#include "particles/kernels/cells.h"
#include "particles/kernels/fluid.h"
#include "particles/kernels/walls.h"
#include "particles/kernels/meters.h"
#include "particles/kernels/loads.h"
#include "particles/kernels/parcels.h"
  // clang-format on
};

template <class K>
NativeKernel find_in(std::string_view name) {
  if (name == "import_quads") return native_kernel<&K::import_quads>();
  if (name == "export_quads") return native_kernel<&K::export_quads>();
  if (name == "gather_particles") return native_kernel<&K::gather_particles>();
  if (name == "find_starts") return native_kernel<&K::find_starts>();
  if (name == "kick_fluid") return native_kernel<&K::kick_fluid>();
  if (name == "drift_fluid") return native_kernel<&K::drift_fluid>();
  if (name == "accelerate_fluid") return native_kernel<&K::accelerate_fluid>();
  if (name == "move_walls") return native_kernel<&K::move_walls>();
  if (name == "flag_cells") return native_kernel<&K::flag_cells>();
  if (name == "extrapolate_to_walls") return native_kernel<&K::extrapolate_to_walls>();
  if (name == "sample_points") return native_kernel<&K::sample_points>();
  if (name == "find_loads") return native_kernel<&K::find_loads>();
  if (name == "sum_loads") return native_kernel<&K::sum_loads>();
  if (name == "survey_fluid") return native_kernel<&K::survey_fluid>();
  if (name == "mark_zones") return native_kernel<&K::mark_zones>();
  if (name == "list_marked") return native_kernel<&K::list_marked>();
  if (name == "pack_particles") return native_kernel<&K::pack_particles>();
  if (name == "unpack_particles") return native_kernel<&K::unpack_particles>();
  if (name == "drop_particles") return native_kernel<&K::drop_particles>();
  return {};
}

}  // namespace

template <>
NativeKernel SimdKernels<struct SphKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  const auto option = [&](const char* key) { return specialization.integer(key); };
  if (specialization.precision == Precision::float32 && option("SPH_REACH") == 1 &&
      option("SPH_PERIODIC") + option("SPH_CUBIC") + option("SPH_SHIFTING") == 0) {
    using Plain = Kernels<float, true>;
    if (name == "drift_fluid") return native_kernel<&Plain::drift_fluid>();
    if (name == "accelerate_fluid") return native_kernel<&Plain::accelerate_fluid>();
    if (name == "extrapolate_to_walls") return native_kernel<&Plain::extrapolate_to_walls>();
  }
  return with_precision(specialization.precision,
                        [&]<class Real>(Real) { return find_in<Kernels<Real>>(name); });
}

}  // namespace fieldline
