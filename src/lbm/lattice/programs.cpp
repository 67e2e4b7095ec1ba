#include "lbm/lattice/programs.hpp"

#include "embedded.hpp"
#include "lbm/cpu/cell_kernels.hpp"

namespace fieldline::lbm {
namespace {

NativeKernel find_kernel(std::string_view name, const Specialization& specialization) {
  return find_specialized(specialization, [&]<int Q, class Stored>() {
    using Cells = CellKernels<Q, Stored>;
    if (name == "read_cells") return native_kernel<&Cells::read_cells>();
    if (name == "write_cells") return native_kernel<&Cells::write_cells>();
    if (name == "copy_populations") return native_kernel<&Cells::copy_populations>();
    if (name == "sum_cells") return native_kernel<&Cells::sum_cells>();
    if (name == "follow_leaks") return native_kernel<&Cells::follow_leaks>();
    using AnySet = CellKernels<9, Arithmetic<Stored>>;
    if (name == "fold_totals") return native_kernel<&AnySet::fold_totals>();
    if (name == "aim_links") return native_kernel<&AnySet::aim_links>();
    if (name == "sum_links") return native_kernel<&AnySet::sum_links>();
    if (name == "sum_leaks") return native_kernel<&AnySet::sum_leaks>();
    if (name == "average_leaks") return native_kernel<&AnySet::average_leaks>();
    if (name == "set_leak_sources") return native_kernel<&AnySet::set_leak_sources>();
    return find_simd_kernel<RowFamily>(name, specialization);
  });
}

}  // namespace

Program program_with(std::vector<const char*> names) {
  names.insert(names.begin(), {"kernels/layout", "physics/model", "physics/velocities", "physics/moments",
                               "physics/entropic", "physics/collision", "kernels/addressing"});
  Program program{{}, find_kernel};
  for (const char* name : names) program.files.push_back(kernel_file(fmt::format("lbm/{}.h", name)));
  return program;
}

Program bulk_program() { return program_with({"kernels/bulk"}); }

Program cell_program() {
  return program_with({"physics/totals", "kernels/border", "kernels/leaks", "kernels/links", "kernels/fields",
                       "kernels/totals"});
}

}  // namespace fieldline::lbm
