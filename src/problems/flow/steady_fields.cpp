#include "problems/flow/steady_fields.hpp"

#include "problems/flow/spacing.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

SteadyFields::SteadyFields(const lbm::Flow& flow)
    : fluid_(flow.solver().domain().fluid), rows_(flow.read_rows(0, fluid_.grid.row_count())) {
  flow.solver().ranks().sum(rows_);
  for (std::size_t cell = 0; cell < fluid_.open.size(); ++cell) mean_pressure_ += rows_[4 * cell];
  mean_pressure_ /= static_cast<double>(count_open(fluid_));
}

std::vector<double> SteadyFields::rows_on(const VoxelGrid& grid) const {
  std::vector<double> rows(4 * grid.cell_count());
#pragma omp parallel for
  for (std::int64_t index = 0; index < grid.cell_count(); ++index) {
    double* const own = &rows[4 * index];
    double open = 0;
    for (const auto& [cell, weight] : cells_around(fluid_.grid, grid.center_of(grid.cell_at(index)))) {
      open += weight * fluid_.open[cell];
      for (int n = 0; n < 4; ++n) own[n] += weight * rows_[4 * cell + n];
    }
    own[0] = open > 1e-9 ? own[0] / open : mean_pressure_;
  }
  return rows;
}

}  // namespace fieldline
