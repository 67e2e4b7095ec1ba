// The CPU's loop nests over the rows of two phases.

#include "lbm/cpu/phase_row.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct PhaseRowKernels : PhaseKernels<Q, Scalar> {
  using Cells = PhaseKernels<Q, Scalar>;
  using typename Cells::Lattice, typename Cells::Phases;

  void run_stage(const Lattice& lattice, const Phases& phases, const Pass& rows) {
    [[maybe_unused]] const FlushToZero flush;
    PhaseRowWorker<Q, Scalar> worker(lattice, phases);
    const auto [first, end] = rows_of(*this, rows);
    for (int row = first; row < end; ++row) worker.run(rows, row);
  }

  /// As `merge_steps`.
  void merge_stages(const Lattice& lattice, const Phases& phases, const Pass& first, const Wavefront& plan,
                    int is_wedge) {
    [[maybe_unused]] const FlushToZero flush;
    PhaseRowWorker<Q, Scalar> worker(lattice, phases);
    merge_passes(
        plan, FL_GROUP_ID(0), is_wedge != 0, first, stages_of(phases.kind), lattice.border,
        [&](const Pass& pass, int entry) { Cells::receive_phases_in_cell(&lattice, &phases, &pass, entry); },
        [&](const Pass& pass, int row, int /*outer*/, int /*inner*/) { worker.run(pass, row); },
        [&](const Pass& pass, int entry) { Cells::send_phases_from_cell(&lattice, &phases, &pass, entry); });
  }
};

}  // namespace
}  // namespace fieldline::lbm

namespace fieldline {

template <>
NativeKernel SimdKernels<lbm::PhaseFamily, this_instruction_set>::find(std::string_view name,
                                                                       const Specialization& specialization) {
  using namespace lbm;
  return find_phase_specialized(specialization, [&]<int Q, class Scalar>() {
    using Rows = PhaseRowKernels<Q, Scalar>;
    return kernel_named<per_group<&Rows::run_stage>, per_group<&Rows::merge_stages>, &Rows::cross_border>(
        name);
  });
}

}  // namespace fieldline
