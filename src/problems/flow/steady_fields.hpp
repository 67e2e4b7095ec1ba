#pragma once

#include "fieldline/lbm/flow.hpp"

namespace fieldline {

/// The end of a steady flow, from which one on a finer grid can begin. Every rank has all of it.
class SteadyFields {
 public:
  /// Past this, the copy would cost more memory than the start is worth.
  static constexpr std::int64_t most_cells = 20'000'000;

  SteadyFields(const lbm::Flow& flow, const lbm::FlowModel& model);

  /// Interpolated between the fluid cells, and laid out as by `Flow::read_rows`.
  [[nodiscard]] std::vector<double> rows_on(const VoxelGrid& grid) const;

 private:
  std::vector<std::shared_ptr<const lbm::Domain>> levels_;
  std::vector<std::vector<double>> rows_;  ///< of each
  double mean_pressure_ = 0;
};

}  // namespace fieldline
