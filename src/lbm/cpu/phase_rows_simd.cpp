// The CPU's loop nests over the rows of two phases.

#include "lbm/cpu/phase_row.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {
namespace {

template <int Q, class Scalar>
struct PhaseRowKernels : PhaseKernels<Q, Scalar> {
  using Cells = PhaseKernels<Q, Scalar>;
  using typename Cells::Border, typename Cells::Lattice, typename Cells::Mixture, typename Cells::Phases,
      typename Cells::scalar;

  void run_stage(LATTICE_PARAMETERS, PHASE_PARAMETERS, int stage, int pattern, int first_row, int rows,
                 const Scalar* from, Scalar* to, Scalar* order_from, Scalar* order_to) {
    DECLARE_LATTICE(lattice);
    DECLARE_PHASES(phases);
    [[maybe_unused]] const FlushToZero flush;
    PhaseRowWorker<Q, Scalar> worker(lattice, phases);
    const auto [first, end] = share_of(*this, rows);
    for (int row = first_row + first; row < first_row + end; ++row)
      worker.run(row, stage, pattern, {from, to, order_from, order_to});
  }

  /// As `merge_steps`, but a step of the wavefront is a stage. They begin with `first_stage` of `first_step`.
  void merge_stages(LATTICE_PARAMETERS, PHASE_PARAMETERS, BORDER_PARAMETERS, scalar* order_state,
                    const int* row_borders, int first_step, int first_stage, int stages, int outer_is_y,
                    int strip, int first_layer, int end_layer, int is_wedge, Scalar* populations,
                    Scalar* order_populations) {
    DECLARE_LATTICE(lattice);
    DECLARE_PHASES(phases);
    DECLARE_BORDER(border);
    [[maybe_unused]] const FlushToZero flush;
    PhaseRowWorker<Q, Scalar> worker(lattice, phases);
    const Wavefront plan{outer_is_y != 0 ? ny : nz,
                         outer_is_y != 0 ? nz : ny,
                         FL_GROUP_COUNT(0),
                         stages,
                         strip,
                         outer_is_y != 0,
                         first_layer,
                         end_layer};
    follow_wavefront(plan, FL_GROUP_ID(0), is_wedge != 0, [&](int outer, int inner, int taken) {
      const int row = plan.row_at(outer, inner), stage = (first_stage + taken) % stages_of(kind);
      const int done = first_step + (first_stage + taken) / stages_of(kind);
      const int is_shifted = (done + (stage == STAGE_COLLIDE ? 0 : 1)) % 2;
      for (int entry = row_borders[row]; stage == STAGE_GATHER && entry < row_borders[row + 1]; ++entry)
        Cells::receive_phases_in_cell(&lattice, &phases, &border, order_state, entry, done, is_shifted,
                                      populations, order_populations);
      worker.run(row, stage, is_shifted * (LOADS_SHIFTED | STORES_SHIFTED),
                 {populations, populations, order_populations, order_populations});
      for (int entry = row_borders[row]; stage == STAGE_COLLIDE && entry < row_borders[row + 1]; ++entry)
        Cells::send_phases_from_cell(&lattice, &phases, &border, order_state, entry, done, is_shifted,
                                     populations, order_populations);
    });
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
    if (name == "run_stage") return native_group_kernel<&Rows::run_stage>();
    if (name == "merge_stages") return native_group_kernel<&Rows::merge_stages>();
    if (name == "cross_border") return native_kernel<&Rows::cross_border>();
    return NativeKernel();
  });
}

}  // namespace fieldline
