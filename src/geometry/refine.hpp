#pragma once

#include <functional>
#include <optional>

#include "geometry/edges.hpp"

namespace fieldline {

/// The point of the true surface between the ends of an edge.
using Middle = std::function<Vec3(Vec3, Vec3)>;
[[nodiscard]] inline Vec3 straight_middle(Vec3 from, Vec3 to) { return 0.5 * (from + to); }

/// Splits edges until none is longer than `size`, and turns new edges within flat parts of a group where that
/// gives better triangles. The shape, the groups and the orientation stay, and no vertex hangs.
[[nodiscard]] SurfaceMesh refine(SurfaceMesh mesh, double size, const Middle& middle = straight_middle);
/// Splits edges for as long as `needs_split(edge, its middle)` holds for any.
void refine_where(SurfaceMesh& mesh, const std::function<bool(Edge, Vec3)>& needs_split,
                  const Middle& middle);
/// The turning alone, in triangles that have a vertex from `first_new` on.
void turn_edges(SurfaceMesh& mesh, int first_new);
/// Only between triangles of equal `signatures`.
void turn_edges(SurfaceMesh& mesh, int first_new, const std::vector<int>& signatures);
/// Splits the edges for which `middle` gives a point, and returns the old triangle of each new one. With
/// `keeps_angles`, a nearly equilateral one whose edges are all split becomes four similar ones.
std::vector<int> split_edges(SurfaceMesh& mesh, const std::function<std::optional<Vec3>(Edge)>& middle,
                             bool keeps_angles = false);
/// Equal for triangles that are in the same groups.
[[nodiscard]] std::vector<int> group_signatures(const SurfaceMesh& mesh);

/// A lower bound on the triangles of `refine(mesh, size)`, without the work.
[[nodiscard]] double least_refined_count(const SurfaceMesh& mesh, double size);

}  // namespace fieldline
