#include "problems/flow/vortex_fields.hpp"

#include "base/parallel.hpp"
#include "lbm/domain/stencils.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {
namespace {

/// The rows from `first` up to `end`, and all that lie beside them, in order.
std::vector<int> rows_around(const VoxelGrid& grid, int first, int end) {
  std::vector<int> rows;
  for (int row = first; row < end; ++row)
    for (const Index3& step : {Index3{}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}})
      rows.push_back(grid.row_beside(row, step).value_or(row));
  sort_unique(rows);
  return rows;
}

/// Some rows, as a `RowReader` gives them.
struct Rows {
  Rows() = default;
  Rows(const RowReader& read, std::vector<int> its_numbers) : numbers(std::move(its_numbers)) {
    for (int first = 0, end = 0; first < count_of(numbers); first = end) {
      while (end < count_of(numbers) && numbers[end] - numbers[first] == end - first) ++end;
      std::ranges::copy(read(numbers[first], end - first, false), std::back_inserter(values));
    }
  }

  /// Null for a row that it lacks.
  [[nodiscard]] const double* find(int row) const {
    const auto found = std::ranges::lower_bound(numbers, row);
    return found != numbers.end() && *found == row
               ? &values[values.size() / numbers.size() * (found - numbers.begin())]
               : nullptr;
  }

  std::vector<int> numbers;
  std::vector<double> values;
};

/// Those of other ranks that lie beside the own.
Rows fetch_neighbours(const lbm::Solver& solver, const RowReader& read) {
  const std::vector<int>& cuts = solver.row_cuts();
  Rows own;
  for (int rank = 0; rank < solver.ranks().size() && !solver.ranks().is_alone(); ++rank) {
    std::vector<int> wanted = rows_around(solver.domain().grid(), cuts[rank], cuts[rank + 1]);
    std::erase_if(wanted, [&](int row) { return row >= cuts[rank] && row < cuts[rank + 1]; });
    Rows rows(read, std::move(wanted));
    solver.ranks().sum(rows.values);
    if (rank == solver.ranks().rank()) own = std::move(rows);
  }
  return own;
}

class RowWindow {
 public:
  RowWindow(const lbm::Domain& domain, const RowReader& read, const Rows& foreign, int first, int count)
      : domain_(domain), foreign_(foreign), own_(read, rows_around(domain.grid(), first, first + count)) {}

  /// The derivatives of the velocity along each axis.
  [[nodiscard]] std::array<Vec3, 3> slopes_at(const Index3& cell) const {
    std::array<Vec3, 3> slopes{};
    for (int axis = 0; axis < domain_.velocities.dimensions() && domain_.fluid.is_open(cell); ++axis) {
      const auto ahead = follow_link(domain_, cell, 2 * axis + 1),
                 behind = follow_link(domain_, cell, 2 * axis + 2);
      slopes[axis] = (velocity_at(ahead.value_or(cell)) - velocity_at(behind.value_or(cell))) /
                     (domain_.grid().spacing * (ahead && behind ? 2 : 1));
    }
    return slopes;
  }

 private:
  [[nodiscard]] Vec3 velocity_at(const Index3& cell) const {
    const int row = cell[2] * domain_.grid().size[1] + cell[1];
    const double* const other = foreign_.find(row);
    const double* const own = (other != nullptr ? other : own_.find(row)) + std::int64_t{4} * cell[0];
    return {own[1], own[2], own[3]};
  }

  const lbm::Domain& domain_;
  const Rows& foreign_;
  Rows own_;
};

}  // namespace

void add_vortex_fields(GridPiece& piece, const lbm::Solver& solver, const std::vector<std::string>& wanted,
                       Precision precision, const RowReader& read) {
  const bool has_curl = std::ranges::count(wanted, "vorticity") > 0,
             has_q = std::ranges::count(wanted, "q") > 0;
  if (!has_curl && !has_q) return;
  const std::size_t before = piece.columns();
  if (has_curl) piece.arrays.push_back({"vorticity_per_s", 3, static_cast<int>(size_of(precision))});
  if (has_q) piece.arrays.push_back({"q_per_s2", 1, static_cast<int>(size_of(precision))});
  piece.read = [=, &domain = solver.domain(), columns = static_cast<std::size_t>(piece.columns()),
                others = piece.read, foreign = std::make_shared<const Rows>(fetch_neighbours(solver, read))](
                   int first, int count) {
    const RowWindow window(domain, read, *foreign, first, count);
    const std::vector<double> old = others(first, count);
    const int cells = count * domain.grid().size[0];
    std::vector<double> all(cells * columns);
    parallel_for(cells, [&](int n) {
      const auto [x, y, z] =
          window.slopes_at(domain.grid().cell_at(std::int64_t{first} * domain.grid().size[0] + n));
      double* next = std::copy_n(&old[n * before], before, &all[n * columns]);
      if (has_curl) next = std::ranges::copy(std::array{y.z - z.y, z.x - x.z, x.y - y.x}, next).out;
      if (has_q) *next = -(x.x * x.x + y.y * y.y + z.z * z.z) / 2 - (x.y * y.x + y.z * z.y + z.x * x.z);
    });
    return all;
  };
}

}  // namespace fieldline
