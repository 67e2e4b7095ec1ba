#include "geometry/bodies/solids.hpp"

#include <map>
#include <set>

#include "fieldline/base/lists.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

/// The angle about their common edge from one triangle to another, through what lies behind the first. None
/// where they cannot bound one solid.
std::optional<double> inner_angle(const SurfaceMesh& mesh, const HalfEdge& a, const HalfEdge& b) {
  const Vec3 start = mesh.vertices[a.from], normal = unit_normal(mesh.corners(a.triangle)),
             inward = cross(normal, normalized(mesh.vertices[a.to] - start)),
             arm = mesh.corners(b.triangle)[(b.corner + 2) % 3] - start;
  const double angle = std::atan2(-dot(arm, normal), dot(arm, inward));
  if (a.from != b.to || !(std::abs(angle) > 1e-4)) return std::nullopt;
  return angle > 0 ? angle : angle + 2 * pi;
}

/// Files list their solids one after another. Where that does not fit, each triangle takes the nearest behind
/// it.
std::vector<std::array<int, 2>> pair_up(const SurfaceMesh& mesh, Edge edge) {
  std::vector<std::array<int, 2>> pairs;
  for (std::size_t n = 0; n + 1 < edge.size() && inner_angle(mesh, edge[n], edge[n + 1]); n += 2)
    pairs.push_back({edge[n].triangle, edge[n + 1].triangle});
  if (2 * pairs.size() == edge.size()) return pairs;
  pairs.clear();
  std::vector<HalfEdge> left(edge.begin(), edge.end());
  while (left.size() > 1) {
    const auto angle_to = [&](const HalfEdge& other) {
      return inner_angle(mesh, left[0], other).value_or(INFINITY);
    };
    const auto partner = std::ranges::min_element(left, {}, angle_to);
    if (std::isinf(angle_to(*partner))) break;
    pairs.push_back({left[0].triangle, partner->triangle});
    left.erase(partner);
    left.erase(left.begin());
  }
  return pairs;
}

/// The same for any rotation of its corners.
Triangle oriented_key(Triangle triangle) {
  std::rotate(triangle.begin(), std::ranges::min_element(triangle), triangle.end());
  return triangle;
}

bool encloses_volume(const SurfaceMesh& shell) {
  double volume = 0;
  for (int t = 0; t < shell.triangle_count(); ++t)
    volume += dot(shell.corners(t)[0] - shell.vertices[0], area_vector(shell.corners(t)));
  const Openings openings = find_openings(shell);
  return openings.open_edges + openings.branching_edges == 0 &&
         std::abs(volume) > 1e-7 * std::pow(area(shell), 1.5);
}

}  // namespace

void separate_solids(SurfaceMesh& mesh) {
  DisjointSets shells(mesh.triangle_count());
  std::vector<int> touching;
  for_each_edge(mesh, [&](Edge edge) {
    if (edge.size() == 2) shells.merge(edge[0].triangle, edge[1].triangle);
    if (edge.size() < 4 || edge.size() % 2 == 1 || edge.size() > 64) return;
    for (const auto& [a, b] : pair_up(mesh, edge)) {
      shells.merge(a, b);
      touching.push_back(a);
    }
  });
  if (touching.empty()) return;
  for (int& triangle : touching) triangle = shells.find(triangle);
  sort_unique(touching);
  const Lists members =
      invert(transformed(all_triangles(mesh), [&](int t) { return shells.find(t); }), mesh.triangle_count());
  std::set<Triangle> seen;
  std::vector<int> solids;
  for (const int shell : touching) {
    const std::size_t before = seen.size();
    for (const int t : members[shell]) seen.insert(oriented_key(mesh.triangles[t]));
    if (seen.size() == before) return;
    if (encloses_volume(bare_submesh(mesh, members[shell]))) solids.push_back(shell);
  }
  for (const int shell : solids) {
    std::map<int, int> copies;
    for (const int t : members[shell])
      for (int& vertex : mesh.triangles[t]) {
        const auto [copy, is_new] = copies.try_emplace(vertex, count_of(mesh.vertices));
        if (is_new) mesh.vertices.push_back(Vec3(mesh.vertices[vertex]));
        vertex = copy->second;
      }
  }
}

}  // namespace fieldline
