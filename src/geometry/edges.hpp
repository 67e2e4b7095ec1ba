#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// One triangle's use of an edge: the one from its corner `corner` to the next.
struct HalfEdge {
  int from, to;
  int triangle, corner;
};

/// The half-edges that lie on one edge.
using Edge = std::span<const HalfEdge>;

/// Visits the edges that the mesh has at the call, in the order of their vertices. `visit` may change the
/// mesh.
void for_each_edge(const SurfaceMesh& mesh, const std::function<void(Edge)>& visit);

/// Those with one triangle.
[[nodiscard]] std::vector<HalfEdge> find_open_edges(const SurfaceMesh& mesh);

/// What keeps a surface from bounding a volume.
struct Openings {
  int open_edges = 0;       ///< with one triangle
  int holes = 0;            ///< connected sets of open edges
  int branching_edges = 0;  ///< with more than two triangles
  Vec3 open_place, branching_place;
};

[[nodiscard]] Openings find_openings(const SurfaceMesh& mesh);

/// Throws InputError with the count and a place of the open or branching edges, if there are any. `subject`
/// starts the message.
void require_closed(const SurfaceMesh& mesh, std::string_view subject);

}  // namespace fieldline
