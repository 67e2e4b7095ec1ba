#pragma once

// The links over which the own cells of two levels trade populations with their ghosts.
//
// What one level loses there the other should gain. The two are compared in stitches, each of which is the
// seam around a corner of the tiles. A stitch is flat where it meets the next, so a uniform stream passes as
// much through it on both levels. A link between two stitches counts half in each, which keeps that true in a
// linear flow.

#include "fieldline/lbm/domain.hpp"

namespace fieldline::lbm {

struct Seam {
  /// A population that arrives in a cell.
  struct Link {
    int cell, direction;
    float weight;  ///< of the own cells' gain, in coarse cells
    int stitch;
  };
  struct Face {
    Vec3 place, area;  ///< the latter in coarse cells, out of the fluid
  };
  struct Stitch {
    /// It meets a boundary, which bears what the levels differ by in momentum.
    bool is_bounded = false;
    /// That boundary drags fluid along, which passes the seam unseen. Or no coarse cell lies beside it.
    bool is_open = false;
    /// The two staircases of a wall leave a step between them. This is a link of that wall, if there is one.
    const Crossing* wall = nullptr;
    bool is_wall_fine = false;
    Vec3 link_area = {};           ///< of the step, as the links feel a pressure
    std::vector<Face> faces = {};  ///< those of both levels, which cancel but for the step
  };

  Seam() = default;
  /// `dragging` lists the patches along which fluid may move, but for slip.
  Seam(const Domain& coarse, const Domain& fine, std::span<const int> dragging);

  std::vector<Stitch> stitches;
  std::array<std::vector<Link>, 2> links;   ///< of the coarse and the fine level, by cell
  std::vector<std::pair<int, int>> payers;  ///< the coarse own cells at the seam, and their stitches
};

}  // namespace fieldline::lbm
