#include "geometry/repair.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/box_tree.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/bodies/solids.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

void merge_vertices(SurfaceMesh& mesh, DisjointSets& sets) {
  for (Triangle& triangle : mesh.triangles)
    for (int& vertex : triangle) vertex = sets.find(vertex);
}

void weld_equal_vertices(SurfaceMesh& mesh) {
  std::vector<int> order = indices(count_of(mesh.vertices));
  const auto key = [&](int v) {
    return std::tie(mesh.vertices[v].x, mesh.vertices[v].y, mesh.vertices[v].z);
  };
  std::sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
  DisjointSets sets(count_of(order));
  for (std::size_t i = 1; i < order.size(); ++i)
    if (key(order[i]) == key(order[i - 1])) sets.merge(order[i], order[i - 1]);
  merge_vertices(mesh, sets);
}

/// The open edges of a mesh, and a search over their ends.
class OpenBoundary {
 public:
  explicit OpenBoundary(const SurfaceMesh& mesh) : edges(find_open_edges(mesh)) {
    for (const HalfEdge& half : edges) vertices.insert(vertices.end(), {half.from, half.to});
    sort_unique(vertices);
    tree_ = point_tree(transformed(vertices, [&](int vertex) { return mesh.vertices[vertex]; }));
  }

  /// Calls `visit(vertex)` at least for those within `reach` of the box.
  template <class Visit>
  void near(const Bounds& box, double reach, Visit&& visit) const {
    tree_.search([&](int node) { return distance_squared(tree_.nodes()[node].box, box) <= reach * reach; },
                 [&](int i) { visit(vertices[i]); });
  }

  std::vector<HalfEdge> edges;
  std::vector<int> vertices;

 private:
  BoxTree tree_;
};

void weld_open_edges(SurfaceMesh& mesh, double tolerance) {
  const OpenBoundary boundary(mesh);
  // A boundary that is finely meshed on purpose must not shrink to a point, so a vertex joins nothing farther
  // than a quarter of its longest open edge.
  std::vector<double> reach(mesh.vertices.size(), 0);
  for (const HalfEdge& half : boundary.edges) {
    const double limit = std::min(tolerance, distance(mesh.vertices[half.from], mesh.vertices[half.to]) / 4);
    for (const int vertex : {half.from, half.to}) reach[vertex] = std::max(reach[vertex], limit);
  }
  DisjointSets sets(count_of(mesh.vertices));
  for (const int vertex : boundary.vertices) {
    const Vec3 point = mesh.vertices[vertex];
    boundary.near({point, point}, reach[vertex], [&](int other) {
      if (distance(point, mesh.vertices[other]) <= reach[vertex]) sets.merge(vertex, other);
    });
  }
  merge_vertices(mesh, sets);
}

template <class Keep>
int keep_triangles(SurfaceMesh& mesh, Keep&& keep) {
  const std::vector<int> kept = indices_where(mesh.triangle_count(), keep);
  const int dropped = mesh.triangle_count() - count_of(kept);
  mesh = submesh(mesh, kept);
  return dropped;
}

int drop_degenerate(SurfaceMesh& mesh) {
  return keep_triangles(mesh, [&](int t) {
    const Corners corners = mesh.corners(t);
    return width(corners) > 2e-7 * longest_edge(corners);  // the rounding of a single-precision file
  });
}

/// The first copy stays, and joins the groups of the others. A copy that only adds a group is how files say
/// that groups overlap, so the count is of those that add none.
int drop_repeated(SurfaceMesh& mesh) {
  std::vector<Triangle> keys = mesh.triangles;
  for (Triangle& key : keys) std::sort(key.begin(), key.end());
  std::vector<int> order = all_triangles(mesh), first_copy = order;
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  for (std::size_t i = 1; i < order.size(); ++i)
    if (keys[order[i]] == keys[order[i - 1]]) first_copy[order[i]] = first_copy[order[i - 1]];

  std::vector<int> meaningful;
  for (Group& group : mesh.groups) {
    std::map<int, int> joined_by;
    for (const int t : group.triangles)
      if (first_copy[t] != t &&
          !std::binary_search(group.triangles.begin(), group.triangles.end(), first_copy[t]))
        joined_by.emplace(first_copy[t], t);
    for (const auto& [kept, copy] : joined_by) {
      group.triangles.push_back(kept);
      meaningful.push_back(copy);
    }
  }
  sort_unique(meaningful);
  return keep_triangles(mesh, [&](int t) { return first_copy[t] == t; }) - count_of(meaningful);
}

/// Splits each triangle at the vertices that lie on one of its open edges. Returns how many it split.
int split_at_hanging_vertices(SurfaceMesh& mesh, double tolerance) {
  const OpenBoundary boundary(mesh);
  std::vector<Triangle> triangles = mesh.triangles;
  std::vector<int> origins = all_triangles(mesh);
  std::vector<bool> is_split(triangles.size());
  for (const HalfEdge& half : boundary.edges) {
    if (is_split[half.triangle]) continue;
    const Vec3 from = mesh.vertices[half.from], to = mesh.vertices[half.to];
    const int apex = mesh.triangles[half.triangle][(half.corner + 2) % 3];
    const double reach = std::min(tolerance, 0.01 * width(mesh.corners(half.triangle)));
    std::map<double, int> hanging;  // by distance along the edge
    boundary.near(bounding_box(std::array{from, to}), reach, [&](int vertex) {
      const Vec3 point = mesh.vertices[vertex];
      if (std::min(distance(point, from), distance(point, to)) > tolerance &&
          distance(point, closest_point_on_segment(from, to, point)) <= reach)
        hanging.emplace(distance(point, from), vertex);
    });
    int previous = half.from;
    for (const auto& [along, vertex] : hanging) {
      triangles.push_back({std::exchange(previous, vertex), vertex, apex});
      origins.push_back(half.triangle);
      triangles[half.triangle] = {vertex, half.to, apex};
      is_split[half.triangle] = true;
    }
  }
  replace_triangles(mesh, std::move(triangles), origins);
  return static_cast<int>(std::count(is_split.begin(), is_split.end(), true));
}

}  // namespace

Warnings repair(SurfaceMesh& mesh, std::optional<double> tolerance) {
  if (mesh.triangles.empty()) throw InputError("the mesh has no triangles");
  for (const Triangle& triangle : mesh.triangles)
    for (const int vertex : triangle) {
      if (vertex < 0 || vertex >= count_of(mesh.vertices))
        throw InputError("a triangle uses vertex {}, but there are {} vertices", vertex,
                         mesh.vertices.size());
      if (!(norm(mesh.vertices[vertex]) < 1e30))
        throw InputError("vertex {} is at {}, which is not a finite place", vertex,
                         format_point(mesh.vertices[vertex]));
    }
  mesh = submesh(mesh, all_triangles(mesh));
  const double reach = tolerance.value_or(1e-6 * bounding_box(mesh.vertices).diagonal());

  weld_equal_vertices(mesh);
  int degenerate = drop_degenerate(mesh), split = 0;
  separate_solids(mesh);
  int repeated = drop_repeated(mesh);
  if (find_openings(mesh).open_edges > 0) {
    weld_open_edges(mesh, reach);
    degenerate += drop_degenerate(mesh);
    for (int edge = 0; edge < 3; ++edge) split += split_at_hanging_vertices(mesh, reach);
    repeated += drop_repeated(mesh);
  }
  if (mesh.triangles.empty()) throw InputError("every triangle of the mesh is degenerate; export it again");
  orient_shells(mesh);

  Warnings warnings;
  if (degenerate > 0)
    warnings.add(Severity::note, "Dropped {} without area.", counted(degenerate, "degenerate triangle"));
  if (repeated > 0) warnings.add(Severity::note, "Dropped {}.", counted(repeated, "repeated triangle"));
  if (split > 0)
    warnings.add(Severity::note, "Split {} at vertices that hung on an edge.", counted(split, "triangle"));
  return warnings;
}

}  // namespace fieldline
