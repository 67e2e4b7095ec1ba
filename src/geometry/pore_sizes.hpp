#pragma once

// The balls that fit into the open cells of a grid. Radii are in voxels, and reach to the walls.

#include <span>

#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// The open cells that balls of at least some radius cover.
struct Opening {
  double radius;
  std::int64_t cells;
};

class PoreSizes {
 public:
  /// In bytes, for each cell of the grid.
  static constexpr double bytes = 16;

  /// `pores` must outlive it. In a plane the balls are discs.
  explicit PoreSizes(const Voxels& pores);

  /// From the largest radius down to that which covers all. Balls may reach beyond the faces of the grid.
  [[nodiscard]] std::vector<Opening> distribution() const;

  // In these, the faces across the other axes are walls unless they are periodic.

  /// Of the largest ball that passes along an axis; 0 where none does.
  [[nodiscard]] double critical_radius(int axis) const;
  /// As `distribution`, of the balls that come in through the lower face (Hazlett 1995). `critical` is among
  /// the radii.
  [[nodiscard]] std::vector<Opening> drainage(int axis, double critical) const;
  /// For each cell: the higher it is, the sooner a phase that does not wet takes it. That fills the widest
  /// pores from their middle.
  [[nodiscard]] std::vector<float> precedence(int axis) const;

 private:
  [[nodiscard]] std::vector<float> between_sealed_faces(int axis) const;

  const Voxels& pores_;
  std::vector<float> squares_;  ///< of the distance from each centre to that of the nearest solid cell
};

}  // namespace fieldline
