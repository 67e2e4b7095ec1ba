#include "geometry/edges.hpp"

#include <algorithm>
#include <tuple>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

Edges::Edges(const SurfaceMesh& mesh) {
  halves_.reserve(3 * mesh.triangles.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (int corner = 0; corner < 3; ++corner)
      halves_.push_back({mesh.triangles[t][corner], mesh.triangles[t][(corner + 1) % 3], t, corner});
  const auto ends = [](const HalfEdge& half) { return std::minmax(half.from, half.to); };
  std::stable_sort(halves_.begin(), halves_.end(),
                   [&](const auto& a, const auto& b) { return ends(a) < ends(b); });
  for (int i = 0; i < count_of(halves_); ++i)
    if (i == 0 || ends(halves_[i]) != ends(halves_[i - 1])) starts_.push_back(i);
  starts_.push_back(count_of(halves_));
}

Openings find_openings(const SurfaceMesh& mesh) {
  const Edges edges(mesh);
  Openings found;
  DisjointSets rims(count_of(mesh.vertices));
  std::vector<int> rim_vertices;
  for (int edge = 0; edge < edges.count(); ++edge) {
    const HalfEdge half = edges[edge].front();
    const Vec3 middle = 0.5 * (mesh.vertices[half.from] + mesh.vertices[half.to]);
    if (edges[edge].size() > 2 && found.branching_edges++ == 0) found.branching_place = middle;
    if (edges[edge].size() != 1) continue;
    if (found.open_edges++ == 0) found.open_place = middle;
    rims.merge(half.from, half.to);
    rim_vertices.push_back(half.from);
  }
  for (int& vertex : rim_vertices) vertex = rims.find(vertex);
  sort_unique(rim_vertices);
  found.holes = count_of(rim_vertices);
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
        "unite "
        "bodies that touch",
        subject, counted(found.branching_edges, "edge"), format_point(found.branching_place));
}

}  // namespace fieldline
