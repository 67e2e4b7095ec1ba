#pragma once

#include "fieldline/lbm/domain.hpp"

namespace fieldline::lbm {

/// What a phase field knows of the true walls of each cell.
class WettedWalls {
 public:
  /// `domain` must outlive it. `least` and `most` have the cosines of each patch.
  WettedWalls(const Domain& domain, std::span<const double> least, std::span<const double> most);

  /// Those of a row, as [x][WETTING_LINES].
  void fill(int row, std::span<double> lines) const;

 private:
  /// Means over the blocked faces of a cell.
  struct Wall {
    int x = 0;
    Vec3 normal = {}, offset = {};  ///< the latter from the cell's centre
    double area = 0, height = 0, least = 0, most = 0, solid = 0;
  };

  [[nodiscard]] Wall measure(const Index3& cell, int mask, std::span<const double> least,
                             std::span<const double> most) const;
  [[nodiscard]] std::array<double, 6> shape_at(int row, const Wall& wall) const;

  const Domain& domain_;
  std::vector<std::vector<Wall>> rows_;
};

}  // namespace fieldline::lbm
