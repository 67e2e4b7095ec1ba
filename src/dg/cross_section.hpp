#pragma once

// Finite elements on the triangles of a port: Nedelec's of the first kind for the transverse field, and
// Lagrange's for the one along the guide. Both bases are products of barycentric coordinates, after Arnold,
// Falk and Winther, Comput. Methods Appl. Mech. Engrg. 198 (2009) 1660.

#include <set>

#include "fieldline/dg/sources.hpp"

namespace fieldline::dg {

/// What the edges of some sides touch, apart from those sides. An edge is its vertices, ascending.
struct EdgeWalls {
  EdgeWalls(const Model& model, std::span<const int> sides);

  std::set<std::pair<int, int>> conducting;
  std::set<std::pair<int, int>> open;  ///< the PML, or an absorbing wall
  bool has_period = false;
};

/// A function of the basis at a point. The transverse ones have no value, and the others no curl.
struct SectionShape {
  int unknown;
  Vec3 field;  ///< transverse, or else the gradient
  double curl = 0, value = 0;
};

struct CrossSection {
  /// Open edges count as conductors. The unknown field is E, which ends on those, or else H, which may jump
  /// across them and ends on the other edges of the rim. Throws InputError where there is no conductor.
  CrossSection(const Model& model, std::span<const SidePoint> points, int degree, bool its_is_magnetic);

  bool is_magnetic;

  int transverse = 0, unknowns = 0;               ///< the transverse ones come first
  std::vector<std::vector<SectionShape>> shapes;  ///< at each point
  /// For each conductor but the ground, which is the longest: at each point, the gradient of a function that
  /// is 1 on it and 0 on the others.
  std::vector<std::vector<Vec3>> conductors;
};

}  // namespace fieldline::dg
