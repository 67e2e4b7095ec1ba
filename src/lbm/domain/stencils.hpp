#pragma once

#include "fieldline/lbm/solver.hpp"
#include "lbm/boundaries/patch.hpp"

namespace fieldline::lbm {

/// For each point, the sum that gives a field there: linear between cells, and a quadratic fit to the cells
/// on the point's side of a wall, up to the wall itself. A point in a solid has no cells.
[[nodiscard]] Stencils interpolate_at(const Domain& domain, std::span<const Vec3> points);

/// Sums whose total over all levels is the mean over a patch, extrapolated from the two cells in front of
/// each link. They are short, so that a GPU has many.
[[nodiscard]] Stencils mean_over(const Patch& patch, int level = 0);

/// Whether no wall lies between a fluid cell and a point less than a cell away, in the grid's coordinates. It
/// is judged by the link that points most nearly at that.
[[nodiscard]] bool sees(const Domain& domain, const Index3& cell, Vec3 point);
/// The nearest cell that sees it, which may lie beyond a periodic face.
[[nodiscard]] std::optional<Index3> nearest_in_sight(const Domain& domain, Vec3 point);

/// The neighbour in a direction, where an open link leads to it.
[[nodiscard]] std::optional<Index3> follow_link(const Domain& domain, const Index3& cell, int direction);

}  // namespace fieldline::lbm
