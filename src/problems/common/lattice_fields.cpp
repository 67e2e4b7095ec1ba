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
  const std::vector<lbm::Role>& roles = solver.domain().roles;
  if (!roles.empty()) piece.arrays.push_back({"vtkGhostType", 1, 1});
  piece.read = [&fluid, &roles, columns, read = std::move(read)](int first, int count) {
    const std::vector<double> all = read(first, count, !columns.empty() && columns.back() > 3);
    const std::size_t cells = std::size_t{1} * count * fluid.grid.size[0], width = all.size() / cells;
    std::vector<double> chosen;
    chosen.reserve(cells * (columns.size() + 1));
    for (std::size_t cell = 0; cell < cells; ++cell) {
      for (const int kept : columns) chosen.push_back(all[cell * width + kept]);
      chosen.push_back(fluid.row(first)[cell]);
      // The outer ghosts reach past the nearest centres of the coarser level, so no gap shows.
      constexpr int hidden_point = 2;
      if (!roles.empty())
        chosen.push_back(roles[std::size_t{1} * first * fluid.grid.size[0] + cell] > lbm::Role::outer_ghost
                             ? hidden_point
                             : 0);
    }
    return chosen;
  };
  return piece;
}

std::vector<NamedField> lattice_fields(const lbm::Domain& domain, const RowReader& read,
                                       std::span<const std::string_view> extras) {
  const Voxels& fluid = domain.fluid;
  const VoxelGrid& grid = fluid.grid;
  const int dimensions = domain.velocities.dimensions();
  const std::vector<std::size_t> cells(grid.size.rend() - dimensions, grid.size.rend());
  std::vector<std::size_t> vectors = cells;
  vectors.push_back(dimensions);
  const auto columns = [&](int first, int count) {
    return [&grid, read, first, count] {
      const std::vector<double> all = read(0, grid.row_count(), false);
      std::vector<double> values;
      for (std::size_t at = first; at < all.size(); at += all.size() / grid.cell_count())
        std::copy_n(&all[at], count, std::back_inserter(values));
      return values;
    };
  };
  std::vector<NamedField> fields{{"velocity_m_per_s", vectors, columns(1, dimensions)},
                                 {"pressure_pa", cells, columns(0, 1)}};
  for (int n = 0; n < count_of(extras); ++n)
    fields.push_back({std::string(extras[n]), cells, columns(4 + n, 1)});
  fields.push_back({"position_m", vectors, [&grid, dimensions] {
                      std::vector<Vec3> centers(grid.cell_count());
                      for (std::int64_t cell = 0; cell < grid.cell_count(); ++cell)
                        centers[cell] = grid.center_of(grid.cell_at(cell));
                      return components_of(centers, dimensions);
                    }});
  fields.push_back(
      {"fluid", cells, [&fluid] { return std::vector<double>(fluid.open.begin(), fluid.open.end()); }});
  return fields;
}

}  // namespace fieldline
