// The CPU's loop nests over the rows of a phase field.

#include "lbm/cpu/interface_row.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct InterfaceRowKernels : PhaseKernels<Q, Scalar> {
  using Cells = PhaseKernels<Q, Scalar>;
  using typename Cells::Lattice, typename Cells::Phases;

  void run_stage(const Lattice& lattice, const Phases& phases, const Pass& rows) {
    [[maybe_unused]] const FlushToZero flush;
    InterfaceRowWorker<Q, Scalar> worker(lattice, phases);
    const auto [first, end] = rows_of(*this, rows);
    for (int row = first; row < end; ++row) worker.run(rows, row);
  }

  /// As `merge_steps`.
  void merge_stages(const Lattice& lattice, const Phases& phases, const Pass& first, const Wavefront& plan,
                    int is_wedge) {
    [[maybe_unused]] const FlushToZero flush;
    InterfaceRowWorker<Q, Scalar> worker(lattice, phases);
    const int* const starts = lattice.border.row_starts;
    merge_passes(
        plan, FL_GROUP_ID(0), is_wedge != 0, first, stages_of(PHASE_FIELD), lattice.border,
        [&](const Pass& pass, int entry) { Cells::receive_at_interface(&lattice, &phases, &pass, entry); },
        [&](const Pass& pass, int row, int /*outer*/, int /*inner*/) {
          worker.run(pass, row);
          for (int entry = starts[row]; pass.stage == STAGE_GEOMETRY && entry < starts[row + 1]; ++entry)
            Cells::prepare_at_interface(&lattice, &phases, &pass, entry);
        },
        [&](const Pass& pass, int entry) { Cells::send_at_interface(&lattice, &phases, &pass, entry); });
  }
};

}  // namespace
}  // namespace fieldline::lbm

namespace fieldline {

template <>
NativeKernel SimdKernels<lbm::InterfaceFamily, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  using namespace lbm;
  return find_phase_specialized(specialization, [&]<int Q, class Scalar>() {
    using Rows = InterfaceRowKernels<Q, Scalar>;
    return kernel_named<per_group<&Rows::run_stage>, per_group<&Rows::merge_stages>,
                        &Rows::cross_interface_border>(name);
  });
}

}  // namespace fieldline
