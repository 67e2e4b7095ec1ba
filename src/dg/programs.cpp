#include "dg/programs.hpp"

#include "device/cpu/instruction_set.hpp"
#include "device/kernel_files.hpp"

namespace fieldline {
struct MaxwellRows;
}  // namespace fieldline

namespace fieldline::dg {
namespace {

constexpr int stage_workers = 4, point_workers = 8;  // the stage has one for each face

template <class real>
struct ValueKernels : WorkItem {
  using scalar = real;
#include "dg/kernels/layout.h"
#include "dg/kernels/operators.h"
#include "dg/kernels/parameters.h"
#include "dg/kernels/shares.h"
#include "dg/physics/filter.h"
#include "dg/physics/metric.h"
// After the metric, which it uses.
#include "dg/physics/flux.h"
// After those, which they use.
#include "dg/kernels/sheets.h"
#include "dg/kernels/values.h"
};

NativeKernel find_value_kernel(std::string_view name, const Specialization& specialization) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    using K = ValueKernels<Real>;
    return kernel_named<&K::add_sources, &K::sample_fields, &K::add_products, &K::combine_fields,
                        &K::add_combination, &K::copy_line, &K::update_sheets, &K::nodal_gradient,
                        &K::nodal_lift>(name);
  });
}

/// How many groups of the stage share a multiprocessor, which limits their registers. Measured on Hopper.
int resident_groups(int order, Precision precision) {
  constexpr std::array<std::array<int, Shared::most_order>, 2> best{{{8, 8, 8, 6, 4, 3}, {6, 5, 4, 3, 2, 2}}};
  return best[precision == Precision::float64 ? 1 : 0][order - 1];
}

template <class T>
std::string as_text(const T& item) {
  if constexpr (std::is_array_v<T>) {
    std::string text = "{";
    for (const auto& part : item) text += as_text(part) + ",";
    return text + "}";
  } else {
    return fmt::format(fmt::runtime(std::is_integral_v<T> ? "{}" : "(scalar){}"), item);
  }
}

/// As an initialiser in C.
std::string tables_as_text(const Shared::Tables& t) {
  return fmt::format("{{{},{},{},{},{},{},{},{},{},{},{}}}", t.nodes, t.lower_nodes, t.face_nodes,
                     t.raised_face_nodes, as_text(t.raised), as_text(t.raise_weights), as_text(t.face_raised),
                     as_text(t.sheet_place), as_text(t.sheet_weights), as_text(t.sheet_nodes),
                     as_text(t.packed_face_nodes));
}

RowProgram row_program(const DeviceInfo& device, const Scheme& scheme,
                       std::initializer_list<std::string_view> kernels, int workers, bool has_local_steps) {
  const Shared::Tables& tables = tables_of<double>(scheme.order);
  RowProgram rows{{kernel_files_in("dg/", {"kernels/layout", "kernels/parameters", "physics/metric",
                                           "physics/flux", "physics/pml", "physics/filter", "kernels/items",
                                           "kernels/shares", "kernels/update"}),
                   find_simd_kernel<MaxwellRows>},
                  {scheme.precision, {{"DG_TABLES", tables_as_text(tables)}}},
                  lanes_for(device, scheme),
                  device.backend == "cpu" ? 1 : workers};
  std::ranges::copy(kernel_files_in("dg/", kernels), std::back_inserter(rows.program.files));
  rows.specialization.define("DG_LANES", rows.lanes)
      .define("DG_LOCAL_STEPS", has_local_steps ? 1 : 0)
      .define("DG_WORKERS", rows.workers)
      .define("DG_UNROLLS", device.is_gpu ? 1 : 0)
      .define("DG_RESIDENT", resident_groups(scheme.order, scheme.precision))
      .define("DG_COUNT_nodes", tables.nodes)
      .define("DG_COUNT_lower_nodes", tables.lower_nodes)
      .define("DG_COUNT_face_nodes", tables.face_nodes)
      .define("DG_COUNT_raised_face_nodes", tables.raised_face_nodes);
  return rows;
}

}  // namespace

Grid RowProgram::grid(int batches) const {
  return {{static_cast<std::size_t>(batches), 1, 1},
          {static_cast<std::size_t>(2 * lanes), static_cast<std::size_t>(workers), 1}};
}

int lanes_for(const DeviceInfo& device, const Scheme& scheme) {
  if (device.backend == "cpu") return cpu_lanes(size_of(scheme.precision));
  const Shared::Tables& tables = tables_of<double>(scheme.order);
  const std::size_t rows =
      std::max({8 * tables.face_nodes, 3 * tables.nodes, 3 * point_workers * Shared::point_padding});
  int lanes = 16;
  while (lanes > 1 && rows * 2 * lanes * size_of(scheme.precision) > device.local_memory_bytes) lanes /= 2;
  return lanes;
}

RowProgram stage_program(const DeviceInfo& device, const Scheme& scheme, bool has_local_steps) {
  return row_program(device, scheme, {"kernels/stage"}, stage_workers, has_local_steps);
}

RowProgram point_program(const DeviceInfo& device, const Scheme& scheme) {
  return row_program(device, scheme, {"kernels/points", "kernels/memory"}, point_workers, true);
}

Program value_program() {
  return {kernel_files_in("dg/", {"kernels/layout", "kernels/parameters", "kernels/shares", "physics/filter",
                                  "physics/metric", "physics/flux", "kernels/sheets", "kernels/values",
                                  "kernels/operators"}),
          find_value_kernel};
}

}  // namespace fieldline::dg
