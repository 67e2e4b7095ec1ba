#pragma once

#include "fieldline/lbm/flow.hpp"

namespace fieldline {

/// The end of a steady flow, from which one on a finer grid can begin. Every rank has all of it.
class SteadyFields {
 public:
  /// Past this, the copy would cost more memory than the start is worth.
  static constexpr std::int64_t most_cells = 20'000'000;

  explicit SteadyFields(const lbm::Flow& flow);

  /// Interpolated between the fluid cells, and laid out as by `Flow::read_rows`.
  [[nodiscard]] std::vector<double> rows_on(const VoxelGrid& grid) const;

 private:
  Voxels fluid_;
  std::vector<double> rows_;
  double mean_pressure_ = 0;
};

}  // namespace fieldline
