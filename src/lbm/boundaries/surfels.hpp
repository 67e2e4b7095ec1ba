#pragma once

// The geometry of the wall model. A face is the links of one cell that meet one side of a modelled wall. A
// surfel has the faces around a node of a coarse grid that look the same way, each with a weight that falls
// linearly with its distance. The weights of a face add up to 1.

#include <unordered_map>

#include "lbm/domain/cell_table.hpp"
#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {

/// The first crossing of the face that this one belongs to.
[[nodiscard]] int first_of_face(const Domain& domain, int crossing);

/// Of the surfels of a patch, by their nodes.
using SurfelNumbers = std::unordered_map<std::int64_t, int>;

/// Of a place on that patch, whose normal points into the fluid. There are none beyond the grid.
[[nodiscard]] std::vector<Weighted> surfels_around(const VoxelGrid& grid, const SurfelNumbers& numbers,
                                                   Vec3 place, Vec3 normal);

/// All surfels, and the faces whose links or whose matching cell a rank has.
struct SurfelTable {
  SurfelTable(const Domain& domain, const CellTable& table);

  std::vector<WallFace> faces;
  std::vector<Surfel> surfels;
  std::vector<SurfelNumbers> numbers;  ///< for each patch
  std::vector<double> areas;           ///< of the surfels
  std::vector<Vec3> blocked;           ///< by their links, in cells; see `WallModel::blocked_flow`
  /// As in `Surfels`.
  std::vector<int> face_starts, surfel_starts{0}, pushed_cells, push_starts;
  std::vector<Weighted> face_weights, surfel_weights, push_weights;
};

}  // namespace fieldline::lbm
