#include "fieldline/geometry/shells.hpp"

#include <algorithm>

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

void turn(SurfaceMesh& mesh, int triangle) {
  std::swap(mesh.triangles[triangle][1], mesh.triangles[triangle][2]);
}

struct Neighbour {
  int triangle = -1;
  bool disagrees = false;  ///< runs along the shared edge in the same direction
};

std::vector<std::array<Neighbour, 3>> find_neighbours(const SurfaceMesh& mesh) {
  std::vector<std::array<Neighbour, 3>> neighbours(mesh.triangles.size());
  for_each_edge(mesh, [&](Edge edge) {
    if (edge.size() != 2) return;
    const HalfEdge a = edge[0], b = edge[1];
    neighbours[a.triangle][a.corner] = {b.triangle, a.from == b.from};
    neighbours[b.triangle][b.corner] = {a.triangle, a.from == b.from};
  });
  return neighbours;
}

/// Makes each shell consistent, with the orientation of most of its area.
std::vector<Shell> collect_shells(SurfaceMesh& mesh) {
  const auto neighbours = find_neighbours(mesh);
  std::vector<Shell> shells;
  // -1 for a triangle that disagrees with its shell's first
  std::vector<int> signs(mesh.triangles.size());
  for (int seed = 0; seed < mesh.triangle_count(); ++seed) {
    if (signs[seed] != 0) continue;
    Shell shell{{seed}, true};
    signs[seed] = 1;
    double agreeing_area = 0;
    for (std::size_t next = 0; next < shell.triangles.size(); ++next) {
      const int t = shell.triangles[next];
      agreeing_area += signs[t] * area(mesh.corners(t));
      for (const auto [other, disagrees] : neighbours[t]) {
        const int wanted = disagrees ? -signs[t] : signs[t];
        if (other >= 0 && signs[other] == 0) {
          signs[other] = wanted;
          shell.triangles.push_back(other);
        }
        if (other < 0 || signs[other] != wanted) shell.is_closed = false;
      }
    }
    for (const int t : shell.triangles)
      if ((signs[t] < 0) == (agreeing_area >= 0)) turn(mesh, t);
    std::sort(shell.triangles.begin(), shell.triangles.end());
    shells.push_back(std::move(shell));
  }
  return shells;
}

/// Of the cone from `origin` to a triangle; positive where the triangle faces away.
double signed_volume(const Corners& corners, Vec3 origin) {
  return dot(corners[0] - origin, area_vector(corners)) / 3;
}

void find_depths(const SurfaceMesh& mesh, std::vector<Shell>& shells) {
  const std::vector<Vec3> samples = transformed(
      shells, [&](const Shell& shell) { return centroid(mesh.corners(shell.triangles.front())); });
  const BoxTree tree = point_tree(samples);
  std::vector<std::array<int, 2>> nestings;
  for (int outer = 0; outer < count_of(shells); ++outer) {
    if (!shells[outer].is_closed) continue;
    Bounds box;
    for (const int t : shells[outer].triangles) box.add(bounding_box(mesh.corners(t)));
    std::optional<SurfaceQuery> query;
    tree.search([&](int node) { return distance_squared(tree.nodes()[node].box, box) == 0; },
                [&](int inner) {
                  if (inner == outer || distance_squared({samples[inner], samples[inner]}, box) > 0) return;
                  if (!query) query.emplace(bare_submesh(mesh, shells[outer].triangles));
                  if (query->contains(samples[inner])) nestings.push_back({outer, inner});
                });
  }
  for (const auto& [outer, inner] : nestings) ++shells[inner].depth;
  for (const auto& [outer, inner] : nestings)
    if (shells[inner].depth == shells[outer].depth + 1) shells[inner].parent = outer;
}

/// Joins the sides of triangles that face each other around an edge. Triangle t has the front 2 t and the
/// back 2 t + 1.
void join_facing_sides(const SurfaceMesh& mesh, Edge edge, DisjointSets& sides) {
  const Vec3 start = mesh.vertices[edge[0].from], axis = normalized(mesh.vertices[edge[0].to] - start);
  const Vec3 v = unit_normal(mesh.corners(edge[0].triangle)), u = cross(v, axis);
  // Each triangle's angle about the axis, and its side toward larger ones.
  std::vector<std::pair<double, int>> fan;
  for (const HalfEdge& half : edge) {
    const Vec3 arm = mesh.corners(half.triangle)[(half.corner + 2) % 3] - start;
    fan.emplace_back(std::atan2(dot(arm, v), dot(arm, u)),
                     2 * half.triangle + (half.from == edge[0].from ? 0 : 1));
  }
  std::ranges::sort(fan);
  for (std::size_t k = 0; k < fan.size(); ++k)
    sides.merge(fan[k].second, fan[(k + 1) % fan.size()].second ^ 1);
}

}  // namespace

std::vector<Shell> orient_shells(SurfaceMesh& mesh) {
  std::vector<Shell> shells = collect_shells(mesh);
  find_depths(mesh, shells);
  for (Shell& shell : shells) {
    if (!shell.is_closed) continue;
    double volume = 0;
    for (const int t : shell.triangles)
      volume += signed_volume(mesh.corners(t), mesh.corners(shell.triangles.front())[0]);
    if ((volume < 0) == (shell.depth % 2 == 0))
      for (const int t : shell.triangles) turn(mesh, t);
    shell.volume = std::abs(volume);
  }
  return shells;
}

std::vector<std::vector<int>> find_enclosures(const SurfaceMesh& mesh) {
  std::vector<int> sides = indices(2 * mesh.triangle_count());
  DisjointSets regions(count_of(sides));
  for_each_edge(mesh, [&](Edge edge) { join_facing_sides(mesh, edge, regions); });
  for (int& side : sides) side = regions.find(side);
  const Lists members = invert(sides, count_of(sides));

  std::vector<std::vector<int>> enclosures;
  for (int region = 0; region < members.count(); ++region) {
    std::vector<int> triangles;
    double volume = 0;  // positive where the sides face inward
    for (const int side : members[region]) {
      if (sides[side ^ 1] == region) continue;  // a sheet within the region
      triangles.push_back(side / 2);
      volume += signed_volume(mesh.corners(side / 2), mesh.corners(region / 2)[0]) * (side % 2 == 0 ? -1 : 1);
    }
    if (volume > 0) enclosures.push_back(std::move(triangles));
  }
  return enclosures;
}

double orient_and_measure(SurfaceMesh& mesh) {
  double volume = 0;
  for (const Shell& shell : orient_shells(mesh))
    volume += (shell.depth % 2 == 0 ? 1 : -1) * std::abs(shell.volume);
  return volume;
}

}  // namespace fieldline
