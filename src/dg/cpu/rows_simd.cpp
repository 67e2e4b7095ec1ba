// The kernels on rows, for the CPU: kernels/items.h in C++. One worker takes a batch, and `real` is a whole
// row. The order is a run-time value, and the loops read the tables: unrolled, they outgrow the instruction
// cache.

#include <cstring>

#include "device/cpu/flush_to_zero.hpp"
#include "device/cpu/lanes.hpp"
#include "device/cpu/settled_kernel.hpp"
#include "dg/tables.hpp"

#define FL_LOCAL_POINTER
#define FL_BARRIER()
#define DG_LANES lanes
#define DG_ROW (2 * lanes)
#define DG_WORKER 0
#define DG_WORKERS 1
#define DG_BLOCK block_size
#define DG_SHARED(name, rows) real name[rows]
#define DG_PITCH 1
#define DG_LOOKS_AHEAD 1
#define DG_LOCAL_STEPS 1
#define DG_RUN 1
#define DG_TABLE
#define DG_COUNT(count) (tables->count)
#define DG_MOST(count) (Layout::most_##count)
#define DG_UNROLL
#define DG_BEGIN(order)       \
  const FlushToZero flushing; \
  const Tables* const tables = &dg::tables_of<scalar>(order)

namespace fieldline {
namespace {

template <class scalar>
struct Kernels : WorkItem {
  using Layout = dg::KernelLayout<scalar>;
  using Tables = typename Layout::Tables;
  using Batch = xsimd::batch<scalar>;
  static constexpr int lanes = dg::cpu_lanes(sizeof(scalar));
  static constexpr int width = Batch::size, registers = DG_ROW / width;
  using real = Lanes<scalar, registers>;
  using Pair = real;
  /// As many points as keep their sums in registers.
  static constexpr int block_size = std::max(1, 4 / registers);
  static constexpr int point_padding = Layout::point_padding, pml_rates = Layout::pml_rates,
                       pml_entries = Layout::pml_entries, medium_gain = Layout::medium_gain,
                       medium_decay = Layout::medium_decay, medium_energy = Layout::medium_energy,
                       medium_central = Layout::medium_central, medium_penalty = Layout::medium_penalty,
                       taylor_terms = Layout::taylor_terms;
  static constexpr auto edge_axis = Layout::edge_axis;

#include "dg/physics/metric.h"
// After the metric, which they use.
#include "dg/physics/filter.h"
#include "dg/physics/flux.h"
#include "dg/physics/pml.h"

  template <int... place>
  FL_INLINE Batch swap_pairs(Batch x, std::integer_sequence<int, place...> /*places*/) {
    return __builtin_shufflevector(x.data, x.data, (place ^ 1)...);
  }
  template <int... place>
  FL_INLINE Batch repeat_each(Batch x, std::integer_sequence<int, place...> /*places*/) {
    return __builtin_shufflevector(x.data, x.data, (place / 2)...);
  }
  using Places = std::make_integer_sequence<int, width>;

  FL_INLINE Pair pair_difference(const Pair& a, const Pair& b) { return a - b; }
  FL_INLINE real own_of(const Pair& pair) { return pair; }
  FL_INLINE real other_of(Pair pair) {
    FL_UNROLL
    for (Batch& part : pair.part) part = swap_pairs(part, Places());
    return pair;
  }
  FL_INLINE real load_own(const scalar* row) { return real::load(row); }
  FL_INLINE real load_other(const scalar* row) { return other_of(real::load(row)); }
  FL_INLINE Pair load_both(const scalar* row) { return real::load(row); }
  FL_INLINE void store_own(scalar* row, const real& value) { store_lanes(row, value); }
  /// It reads up to a row past the numbers.
  FL_INLINE real load_of_element(const scalar* numbers) {
    real row;
    FL_UNROLL
    for (int i = 0; i < registers; ++i)
      row.part[i] = repeat_each(Batch::load_unaligned(numbers + i * width / 2), Places());
    return row;
  }
  FL_INLINE real load_medium(const scalar* media, const int* kinds, int column) {
    scalar row[DG_ROW];
    for (int lane = 0; lane < lanes; ++lane)
      std::memcpy(row + 2 * lane, media + (kinds[lane] * Layout::medium_columns + column) * 2,
                  2 * sizeof(scalar));
    return real::load(row);
  }
  FL_INLINE void load_block(const scalar* address, scalar* block) {
    FL_UNROLL
    for (int k = 0; k < block_size; ++k) block[k] = address[k];
  }
  FL_INLINE void prefetch_part(const scalar* rows, int count, int part, int parts) {
    for (int row = count * part / parts; row < count * (part + 1) / parts; ++row)
      __builtin_prefetch(rows + row * DG_ROW, 0, 2);
  }

  struct Beyond {
    alignas(64) scalar traces[DG_MOST(face_nodes)][2][DG_ROW];
  };

  static void look_beyond(const Tables* tables, const scalar* fields, const int* links, Beyond* beyond) {
    using Two [[gnu::vector_size(2 * sizeof(scalar)), gnu::may_alias]] = scalar;
    const int64 batch_size = 3 * DG_COUNT(nodes) * DG_ROW;
    for (int lane = 0; lane < lanes; ++lane) {
      const unsigned link = links[lane], slot = link / 4, face = link % 4;
      const auto* const start =
          reinterpret_cast<const Two*>(fields + slot / lanes * batch_size) + slot % lanes;
      const int first = edge_axis(face, 0) * lanes, second = edge_axis(face, 1) * lanes;
      const scalar subtracted = face == 0 ? 1 : 0;
      const int origin = face == 0 ? 0 : first;  // other faces must not touch one more cache line
      Two* to = reinterpret_cast<Two*>(beyond->traces) + lane;
      for (int n = 0; n < DG_COUNT(face_nodes); ++n, to += 2 * lanes) {
        const Two* const rows = start + tables->sheet_nodes[face][n] * (3 * lanes);
        const Two base = subtracted * rows[origin], along = rows[first], across = rows[second];
        to[0] = along - base;
        to[lanes] = across - base;
      }
    }
  }
  FL_INLINE void trace_beyond(const Tables* /*tables*/, const Beyond* beyond, int n, Pair* trace) {
    trace[0] = real::load(beyond->traces[n][0]);
    trace[1] = real::load(beyond->traces[n][1]);
  }

#include "dg/kernels/parameters.h"
#include "dg/kernels/shares.h"
#include "dg/kernels/update.h"
// After those three, which they use.
#include "dg/kernels/memory.h"
#include "dg/kernels/points.h"
#include "dg/kernels/stage.h"
};

}  // namespace

template <>
NativeKernel SimdKernels<struct MaxwellRows, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    using K = Kernels<Real>;
    return kernel_named<per_settled_group<&K::run_stage>, per_settled_group<&K::finish_curved>,
                        per_settled_group<&K::absorb_in_pml>, per_settled_group<&K::sum_energy>,
                        per_settled_group<&K::polarize>, per_settled_group<&K::serve_borders>>(name);
  });
}

}  // namespace fieldline
