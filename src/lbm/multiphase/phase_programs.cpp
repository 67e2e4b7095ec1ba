#include "lbm/multiphase/phase_programs.hpp"

#include "lbm/cpu/phase_kernels.hpp"

namespace fieldline::lbm {
namespace {

template <class Family>
NativeKernel find_phase_kernel(std::string_view name, const Specialization& specialization) {
  return find_phase_specialized(specialization, [&]<int Q, class Scalar>() {
    using Cells = PhaseKernels<Q, Scalar>;
    const NativeKernel kernel =
        kernel_named<&Cells::view_phases, &Cells::offset_momentum, &Cells::find_phase_totals,
                     &Cells::center_cosines, &Cells::find_link_forces>(name);
    return kernel ? kernel : find_simd_kernel<Family>(name, specialization);
  });
}

template <class Family>
Program phase_program_with(std::vector<const char*> names) {
  names.insert(names.begin(), {"kernels/phase_layout", "physics/mixture", "physics/phase_fields",
                               "physics/phase_collision", "physics/interface", "physics/phase_field",
                               "kernels/phase_parameters", "kernels/phase_cells"});
  return {program_with(names).files, find_phase_kernel<Family>};
}

}  // namespace

Program phase_bulk_program() { return phase_program_with<PhaseFamily>({"kernels/phase_bulk"}); }

Program phase_cell_program() {
  return phase_program_with<PhaseFamily>(
      {"boundaries/table", "kernels/border", "kernels/phase_border", "kernels/phase_views"});
}

Program interface_bulk_program() {
  return phase_program_with<InterfaceFamily>(
      {"kernels/interface_cells", "kernels/interface_stages", "kernels/interface_bulk"});
}

Program interface_cell_program() {
  return phase_program_with<InterfaceFamily>({"boundaries/table", "kernels/border", "kernels/phase_border",
                                              "kernels/interface_cells", "kernels/interface_stages",
                                              "kernels/interface_border", "kernels/interface_walls",
                                              "kernels/phase_views"});
}

}  // namespace fieldline::lbm
