#include "geometry/edges.hpp"

#include <algorithm>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

void for_each_edge(const SurfaceMesh& mesh, const std::function<void(Edge)>& visit) {
  if (mesh.triangles.empty()) return;
  // A copy, as `visit` may turn edges.
  const std::vector<HalfEdge> all = transformed(indices(3 * mesh.triangle_count()), [&](int side) {
    const Triangle& own = mesh.triangles[side / 3];
    return HalfEdge{own[side % 3], own[(side + 1) % 3], side / 3, side % 3};
  });
  const std::vector<int> lower_ends =
      transformed(all, [](const HalfEdge& half) { return std::min(half.from, half.to); });
  const Lists sides = invert(lower_ends, 1 + std::ranges::max(lower_ends));
  const auto upper_end = [](const HalfEdge& half) { return std::max(half.from, half.to); };
  std::vector<HalfEdge> halves;
  for (int vertex = 0; vertex < sides.count(); ++vertex) {
    halves.clear();
    for (const int side : sides[vertex]) halves.push_back(all[side]);
    std::ranges::sort(halves, {}, [&](const HalfEdge& half) {
      return std::tuple(upper_end(half), half.triangle, half.corner);
    });
    for (auto first = halves.begin(), last = first; first != halves.end(); first = last) {
      while (last != halves.end() && upper_end(*last) == upper_end(*first)) ++last;
      visit({first, last});
    }
  }
}

std::vector<HalfEdge> find_open_edges(const SurfaceMesh& mesh) {
  std::vector<HalfEdge> open;
  for_each_edge(mesh, [&](Edge edge) {
    if (edge.size() == 1) open.push_back(edge[0]);
  });
  return open;
}

Openings find_openings(const SurfaceMesh& mesh) {
  Openings found;
  DisjointSets loops(count_of(mesh.vertices));
  std::vector<int> boundary;
  for_each_edge(mesh, [&](Edge edge) {
    const Vec3 middle = 0.5 * (mesh.vertices[edge[0].from] + mesh.vertices[edge[0].to]);
    if (edge.size() > 2 && found.branching_edges++ == 0) found.branching_place = middle;
    if (edge.size() != 1) return;
    if (found.open_edges++ == 0) found.open_place = middle;
    loops.merge(edge[0].from, edge[0].to);
    boundary.push_back(edge[0].from);
  });
  for (int& vertex : boundary) vertex = loops.find(vertex);
  sort_unique(boundary);
  found.holes = count_of(boundary);
  return found;
}

void require_closed(const SurfaceMesh& mesh, std::string_view subject) {
  const Openings found = find_openings(mesh);
  if (found.open_edges > 0)
    throw InputError(
        "{} must be closed, but it has {} open edges around {}, one at {}. Fill the holes, or raise "
        "mesh.weld_tolerance if they are cracks",
        subject, found.open_edges, counted(found.holes, "hole"), format_point(found.open_place));
  if (found.branching_edges > 0)
    throw InputError(
        "{} must have two triangles on every edge, but has more on {}, one at {}. Remove inner walls, and "
        "unite bodies that touch",
        subject, counted(found.branching_edges, "edge"), format_point(found.branching_place));
}

}  // namespace fieldline
