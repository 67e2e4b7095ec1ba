#include "lbm/lattice/programs.hpp"

#include "embedded.hpp"
#include "fieldline/base/text.hpp"
#include "lbm/cpu/cell_kernels.hpp"

namespace fieldline::lbm {
namespace {

NativeKernel find_cell_kernel(std::string_view name, const Specialization& specialization) {
  return find_specialized(specialization, [&]<int Q, class Stored>() {
    using Cells = CellKernels<Q, Stored>;
    using AnySet = CellKernels<9, Arithmetic<Stored>>;
    const NativeKernel kernel =
        kernel_named<&Cells::view_cells, &Cells::write_cells, &Cells::add_to_means, &Cells::view_means,
                     &Cells::copy_cells, &Cells::convert_cells, &Cells::follow_leaks, &AnySet::fold_totals,
                     &AnySet::aim_links, &AnySet::sum_links, &AnySet::sum_leaks, &AnySet::average_leaks,
                     &AnySet::set_leak_sources, &Cells::gather_at_faces, &AnySet::average_over_surfels,
                     &Cells::steer_surfels, &Cells::spread_to_faces, &Cells::push_cells, &Cells::sum_ghosts,
                     &Cells::list_slots, &Cells::sum_debts, &Cells::pool_debts, &Cells::pay_debts>(name);
    return kernel ? kernel : find_simd_kernel<RowFamily>(name, specialization);
  });
}

/// A compiler at run time has no files to include. So those that one names at its top come first, and it goes
/// on after that list.
void add_with_includes(std::vector<EmbeddedFile>& files, std::string_view name) {
  EmbeddedFile file = kernel_file(name);
  for (const std::string_view line : split(file.text, '\n')) {
    if (!line.starts_with("#include \"")) continue;
    add_with_includes(files, split(line, '"')[1]);
    file.text.remove_prefix(line.data() + line.size() - file.text.data());
  }
  files.push_back(file);
}

}  // namespace

Program program_with(std::vector<const char*> names) {
  names.insert(names.begin(), {"kernels/layout", "physics/model", "physics/fluid", "kernels/parameters",
                               "kernels/addressing"});
  Program program{{}, find_cell_kernel};
  for (const char* name : names) add_with_includes(program.files, fmt::format("lbm/{}.h", name));
  return program;
}

Program bulk_program() { return program_with({"collisions/table", "physics/collision", "kernels/bulk"}); }

Program moment_program() {
  return program_with({"collisions/table", "physics/collision", "kernels/moment_bulk", "boundaries/table",
                       "kernels/border", "kernels/moment_border"});
}

Program cell_program() {
  return program_with({"physics/totals", "collisions/entropic", "boundaries/table", "kernels/border",
                       "kernels/border_items", "kernels/leaks", "kernels/links", "kernels/fields",
                       "kernels/means", "kernels/totals", "physics/wall_law", "kernels/wall_model",
                       "kernels/transfer", "kernels/reflux"});
}

}  // namespace fieldline::lbm
