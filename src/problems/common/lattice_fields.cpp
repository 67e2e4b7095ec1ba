#include "problems/common/lattice_fields.hpp"

namespace fieldline {

GridPiece lattice_piece(const lbm::Solver& solver, const std::vector<std::string>& wanted,
                        Precision precision, RowReader read, std::array<std::string_view, 2> extras) {
  const Voxels& fluid = solver.domain().fluid;
  GridPiece piece{fluid.grid, {}, {}, solver.row_cuts()};
  std::vector<int> columns;
  int column = 0;
  for (const std::string_view name :
       std::array<std::string_view, 4>{"pressure_pa", "velocity_m_per_s", extras[0], extras[1]}) {
    const int components = name.starts_with("velocity") ? 3 : 1;
    const bool is_wanted = std::ranges::count(wanted, name.substr(0, name.find('_'))) > 0;
    if (is_wanted)
      piece.arrays.push_back({std::string(name), components, static_cast<int>(size_of(precision))});
    for (int n = 0; n < components; ++n, ++column)
      if (is_wanted) columns.push_back(column);
  }
  piece.arrays.push_back({"fluid", 1, 1});
  piece.read = [&fluid, columns, read = std::move(read)](int first, int count) {
    const std::vector<double> all = read(first, count, !columns.empty() && columns.back() > 3);
    const std::size_t cells = std::size_t{1} * count * fluid.grid.size[0], width = all.size() / cells;
    std::vector<double> chosen;
    chosen.reserve(cells * (columns.size() + 1));
    for (std::size_t cell = 0; cell < cells; ++cell) {
      for (const int kept : columns) chosen.push_back(all[cell * width + kept]);
      chosen.push_back(fluid.row(first)[cell]);
    }
    return chosen;
  };
  return piece;
}

}  // namespace fieldline
