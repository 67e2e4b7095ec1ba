#pragma once

// Where a lattice is refined. Each level has cells of half the size of the one before, and takes whole tiles
// of that. Its grid is the box around them.

#include <functional>

#include "fieldline/lbm/domain.hpp"

namespace fieldline::lbm {

/// Cuts a grid into tiles of four cells or a few more along each axis.
class Tiles {
 public:
  explicit Tiles(const VoxelGrid& grid);

  [[nodiscard]] int tile_along(int axis, int cell) const { return tiles_[axis][cell]; }
  /// The number of the tiles' corner that is nearest to a cell.
  [[nodiscard]] int corner_of(const Index3& cell) const;
  [[nodiscard]] int corner_count() const { return (counts[0] + 1) * (counts[1] + 1) * (counts[2] + 1); }

  Index3 counts{};

 private:
  std::array<std::vector<int>, 3> tiles_, corners_;  ///< of each cell along an axis
};

/// How the cells of a level lie in those of the one before.
class Nesting {
 public:
  Nesting(const VoxelGrid& coarse, const VoxelGrid& fine, int dimensions);

  /// Between the last coarse cell and a wall, that one.
  [[nodiscard]] Index3 parent_of(const Index3& cell) const;
  /// The bits of `number` say in which half it lies along each axis. It may lie beyond the grid.
  [[nodiscard]] Index3 child_of(const Index3& cell, int number) const;

 private:
  Index3 size_, offset_{};
  int dimensions_;
};

/// A wish for finer cells.
struct Refinement {
  SurfaceMesh surface;
  int level = 0;
  /// In cells: how far each level reaches beyond the surface or the next finer one.
  double band = 0;
  bool is_filled = false;  ///< the finest level takes the inside of the surface, and no band around it
  Vec3 wake = {};          ///< by which that level is drawn out, and each coarser one twice as far
};

struct LevelGrid {
  VoxelGrid grid;
  /// From the nearest centres, in cells. None where the domain goes on.
  std::array<std::optional<double>, 6> face_distances = {};
  std::vector<Role> roles = {};
};

/// Gets a grid and the number of its own cells, before any are allocated, and throws if they do not fit.
using LevelCheck = std::function<void(const VoxelGrid&, double)>;

/// `base` and the finer levels. Only the faces that are walls keep their true place on those.
[[nodiscard]] std::vector<LevelGrid> lay_out_levels(const LevelGrid& base, const std::array<bool, 6>& is_wall,
                                                    int dimensions, std::span<const Refinement> wishes,
                                                    const LevelCheck& require_fit);

}  // namespace fieldline::lbm
