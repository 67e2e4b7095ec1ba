#include "problems/flow/steady_fields.hpp"

#include "lbm/refinement/levels.hpp"
#include "problems/flow/spacing.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

SteadyFields::SteadyFields(const lbm::Flow& flow, const lbm::FlowModel& model) : levels_(model.lattices()) {
  for (int level = 0; level < count_of(levels_); ++level)
    flow.solver().ranks().sum(
        rows_.emplace_back(flow.read_rows(0, levels_[level]->grid().row_count(), false, level)));
  for (std::size_t at = 0; at < rows_[0].size(); at += 4) mean_pressure_ += rows_[0][at];
  mean_pressure_ /= static_cast<double>(count_open(levels_[0]->fluid));
}

std::vector<double> SteadyFields::rows_on(const VoxelGrid& grid) const {
  std::vector<double> rows(4 * grid.cell_count());
#pragma omp parallel for
  for (std::int64_t index = 0; index < grid.cell_count(); ++index) {
    double* const own = &rows[4 * index];
    double open = 0;
    const Vec3 center = grid.center_of(grid.cell_at(index));
    const int level = lbm::level_at(levels_, center);
    const Voxels& fluid = levels_[level]->fluid;
    for (const auto& [cell, weight] : cells_around(fluid.grid, center)) {
      open += weight * fluid.open[cell];
      for (int n = 0; n < 4; ++n) own[n] += weight * rows_[level][4 * cell + n];
    }
    own[0] = open > 1e-9 ? own[0] / open : mean_pressure_;
  }
  return rows;
}

}  // namespace fieldline
