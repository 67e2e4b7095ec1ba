#include "lbm/solver_parts.hpp"

#include "fieldline/base/error.hpp"

namespace fieldline::lbm {

void copy_state(const std::map<std::string, Memory>& from, const std::map<std::string, Memory>& to) {
  for (const auto& [name, memory] : to) {
    if (from.at(name).bytes() != memory.bytes()) throw InputError("'{}' is from another lattice", name);
    if (memory.bytes() > 0) memory.copy_from(from.at(name));
  }
}

std::vector<double> fold_records(const std::vector<double>& records, int columns, int sums) {
  std::vector<double> folded(columns);
  for (std::size_t first = 0; first < records.size(); first += columns)
    for (int n = 0; n < columns; ++n)
      folded[n] = n < sums ? folded[n] + records[first + n] : std::max(folded[n], records[first + n]);
  return folded;
}

void Solver::Parts::require_rows(int first, int count) const {
  if (first < 0 || count < 0 || count > arrays.cells.rows - first)
    throw InputError("the lattice has only {} rows", arrays.cells.rows);
}

std::vector<double> Solver::Parts::read_rows(int first, int count, std::size_t columns,
                                             const std::function<void(int, int, const Reals&)>& read) {
  const VoxelGrid& grid = domain->grid();
  if (first < 0 || count < 0 || count > grid.row_count() - first)
    throw InputError("the grid has only {} rows", grid.row_count());
  const std::size_t width = grid.size[0];
  std::vector<double> rows(columns * width * count), piece;
  for_each_piece(first, first + count, [&](int first_row, int end_row, int first_place, int cells) {
    read(first_place, cells, scratch());
    piece.resize(columns * cells);
    scratch().read(piece);
#pragma omp parallel for
    for (int row = first_row; row < end_row; ++row)
      arrays.cells.for_each_cell(row, [&](int x, int place) {
        std::copy_n(&piece[columns * (place - first_place)], columns,
                    &rows[columns * (width * (row - first) + x)]);
      });
  });
  return rows;
}

std::function<std::vector<double>()> Solver::Parts::sampler(const Stencils& stencils, std::size_t columns,
                                                            const Adder& add) const {
  std::vector<int> listed(stencils.cells.items);
  for (int& cell : listed) cell = arrays.cells.place_of(cell);
  const Reals weights = zeros(listed.size()), sums = zeros(stencils.cells.count() * columns);
  weights.write(stencils.weights);
  return [add, weights, sums, starts = arrays.device.upload(stencils.cells.starts),
          cells = arrays.device.upload(listed)] {
    if (sums.size() == 0) return std::vector<double>();
    add(starts, cells, weights, sums);
    return sums.download();
  };
}

std::function<std::vector<double>()> Solver::Parts::link_sampler(int patch, const Reals& state, int which,
                                                                 int sums,
                                                                 std::span<const double> weights) const {
  const std::size_t links = arrays.links.count_in(patch);
  if (weights.size() != links * sums)
    throw InputError("patch {} needs {} weights for each sum", patch, links);
  const auto shares = static_cast<int>(std::clamp<std::size_t>(links / 64, 1, 2048));
  const Reals factors = zeros(weights.size()), parts = zeros(std::size_t{1} * sums * shares);
  factors.write(weights);
  return [=, this] {
    engine->sum_links(patch, state, which, sums, shares, factors, parts);
    const std::vector<double> found = parts.download();
    std::vector<double> totals(sums);
    for (int n = 0; n < count_of(found); ++n) totals[n / shares] += found[n];
    return totals;
  };
}

}  // namespace fieldline::lbm
