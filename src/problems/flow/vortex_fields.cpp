#include "problems/flow/vortex_fields.hpp"

#include "base/parallel.hpp"
#include "lbm/domain/stencils.hpp"

namespace fieldline {
namespace {

/// Some rows, and all that lie beside them.
class RowWindow {
 public:
  RowWindow(const lbm::Domain& domain, const RowReader& read, int first, int count)
      : domain_(domain), starts_(domain.grid().row_count(), -1) {
    const VoxelGrid& grid = domain.grid();
    for (int row = first; row < first + count; ++row)
      for (const Index3& step : {Index3{}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}})
        starts_[grid.row_beside(row, step).value_or(row)] = 0;
    for (int row = 0, end = 0; row < grid.row_count(); row = std::max(end, row + 1)) {
      for (end = row; end < grid.row_count() && starts_[end] == 0; ++end)
        starts_[end] = std::ssize(values_) + std::int64_t{4} * (end - row) * grid.size[0];
      if (end > row) std::ranges::copy(read(row, end - row, false), std::back_inserter(values_));
    }
  }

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
    const double* const own =
        &values_[starts_[cell[2] * domain_.grid().size[1] + cell[1]] + std::int64_t{4} * cell[0]];
    return {own[1], own[2], own[3]};
  }

  const lbm::Domain& domain_;
  std::vector<std::int64_t> starts_;  ///< of each row among the values
  std::vector<double> values_;
};

}  // namespace

void add_vortex_fields(GridPiece& piece, const lbm::Domain& domain, const std::vector<std::string>& wanted,
                       Precision precision, RowReader read) {
  const bool has_curl = std::ranges::count(wanted, "vorticity") > 0,
             has_q = std::ranges::count(wanted, "q") > 0;
  if (!has_curl && !has_q) return;
  const std::size_t before = piece.columns();
  if (has_curl) piece.arrays.push_back({"vorticity_per_s", 3, static_cast<int>(size_of(precision))});
  if (has_q) piece.arrays.push_back({"q_per_s2", 1, static_cast<int>(size_of(precision))});
  piece.read = [=, &domain, columns = static_cast<std::size_t>(piece.columns()), others = piece.read,
                read = std::move(read)](int first, int count) {
    const RowWindow window(domain, read, first, count);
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
