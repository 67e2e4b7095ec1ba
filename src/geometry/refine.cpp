#include "geometry/refine.hpp"

#include <map>
#include <optional>

#include "fieldline/base/error.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

/// `middles` holds the new vertex on each edge, or -1. The longest such edge is cut first.
void bisect(const std::vector<Vec3>& vertices, Triangle t, std::array<int, 3> middles,
            std::vector<Triangle>& out) {
  const auto length = [&](int edge) {
    return middles[edge] < 0 ? -1 : distance(vertices[t[edge]], vertices[t[(edge + 1) % 3]]);
  };
  const int a = length(0) >= std::max(length(1), length(2)) ? 0 : length(1) >= length(2) ? 1 : 2;
  const int b = (a + 1) % 3, c = (a + 2) % 3;
  if (middles[a] < 0) {
    out.push_back(t);
    return;
  }
  bisect(vertices, {t[a], middles[a], t[c]}, {-1, -1, middles[c]}, out);
  bisect(vertices, {middles[a], t[b], t[c]}, {-1, middles[b], -1}, out);
}

/// The vertices of the two triangles (p, q, left) and (q, p, right) on the edge p-q.
struct Hinge {
  int p, q, left, right;
};

/// The hinge of an edge that could be turned: one inside a flat part of a group, to the rounding of a
/// single-precision file.
std::optional<Hinge> flat_hinge(const SurfaceMesh& mesh, Edge halves, const std::vector<int>& signatures) {
  if (halves.size() != 2) return std::nullopt;
  const HalfEdge a = halves[0], b = halves[1];
  if (a.from != b.to || signatures[a.triangle] != signatures[b.triangle]) return std::nullopt;
  const Corners first = mesh.corners(a.triangle), second = mesh.corners(b.triangle);
  const double bend = distance(unit_normal(first), unit_normal(second));
  if (bend > 0.01 || bend * std::min(width(first), width(second)) > 1e-6 * edge_length(first, a.corner))
    return std::nullopt;
  return Hinge{a.from, a.to, mesh.triangles[a.triangle][(a.corner + 2) % 3],
               mesh.triangles[b.triangle][(b.corner + 2) % 3]};
}

/// Halves the edges longer than `size`: all of them, or those that cannot be turned.
void split_long_edges(SurfaceMesh& mesh, double size, bool only_fixed, const Middle& middle) {
  const std::vector<int> signatures = group_signatures(mesh);
  split_edges(mesh, [&](Edge edge) -> std::optional<Vec3> {
    const Vec3 from = mesh.vertices[edge[0].from], to = mesh.vertices[edge[0].to];
    if (distance(from, to) <= size || (only_fixed && flat_hinge(mesh, edge, signatures))) return std::nullopt;
    return middle(from, to);
  });
}

bool gains_by_turning(const std::vector<Vec3>& vertices, const Hinge& hinge) {
  const Vec3 p = vertices[hinge.p], q = vertices[hinge.q], left = vertices[hinge.left],
             right = vertices[hinge.right];
  if (distance(left, right) > 0.999 * distance(p, q)) return false;
  const Vec3 normal = unit_normal({p, q, left});
  const auto thinnest = [&](const Corners& a, const Corners& b) {
    const auto shape = [&](const Corners& t) {
      return dot(area_vector(t), normal) / std::pow(longest_edge(t), 2);
    };
    return std::min(shape(a), shape(b));
  };
  return thinnest({p, right, left}, {q, left, right}) > thinnest({p, q, left}, {q, p, right});
}

/// One sweep over the edges of triangles that have a vertex from `first_new` on. False where none was turned.
bool turn_edges_once(SurfaceMesh& mesh, const std::vector<int>& signatures, int first_new) {
  std::vector<bool> is_changed(mesh.triangles.size());
  bool any = false;
  for_each_edge(mesh, [&](Edge edge) {
    const int a = edge.front().triangle, b = edge.back().triangle;
    if (is_changed[a] || is_changed[b]) return;
    const std::optional<Hinge> hinge = flat_hinge(mesh, edge, signatures);
    if (!hinge || std::max({hinge->p, hinge->q, hinge->left, hinge->right}) < first_new ||
        !gains_by_turning(mesh.vertices, *hinge))
      return;
    mesh.triangles[a] = {hinge->p, hinge->right, hinge->left};
    mesh.triangles[b] = {hinge->q, hinge->left, hinge->right};
    any = is_changed[a] = is_changed[b] = true;
  });
  return any;
}

}  // namespace

std::vector<int> group_signatures(const SurfaceMesh& mesh) {
  std::vector<int> signatures(mesh.triangles.size(), 0);
  int next = 1;
  for (const Group& group : mesh.groups) {
    std::map<int, int> renamed;
    for (const int t : group.triangles) {
      const auto [entry, is_new] = renamed.emplace(signatures[t], next);
      next += is_new ? 1 : 0;
      signatures[t] = entry->second;
    }
  }
  return signatures;
}

std::vector<int> split_edges(SurfaceMesh& mesh, const std::function<std::optional<Vec3>(Edge)>& middle,
                             bool keeps_angles) {
  std::vector<std::array<int, 3>> middles(mesh.triangles.size(), {-1, -1, -1});
  for_each_edge(mesh, [&](Edge edge) {
    const std::optional<Vec3> point = middle(edge);
    if (!point) return;
    for (const HalfEdge& half : edge) middles[half.triangle][half.corner] = count_of(mesh.vertices);
    mesh.vertices.push_back(*point);
  });
  std::vector<Triangle> triangles;
  std::vector<int> origins;
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    const Triangle &own = mesh.triangles[t], &m = middles[t];
    if (keeps_angles && std::ranges::min(m) >= 0 &&
        width(mesh.corners(t)) > 0.55 * longest_edge(mesh.corners(t)))
      triangles.insert(triangles.end(),
                       {{own[0], m[0], m[2]}, {own[1], m[1], m[0]}, {own[2], m[2], m[1]}, m});
    else
      bisect(mesh.vertices, own, m, triangles);
    origins.resize(triangles.size(), t);
  }
  replace_triangles(mesh, std::move(triangles), origins);
  return origins;
}

void turn_edges(SurfaceMesh& mesh, int first_new) { turn_edges(mesh, first_new, group_signatures(mesh)); }

void turn_edges(SurfaceMesh& mesh, int first_new, const std::vector<int>& signatures) {
  for (int sweep = 0; sweep < 20; ++sweep)
    if (!turn_edges_once(mesh, signatures, first_new)) break;
}

void refine_where(SurfaceMesh& mesh, const std::function<bool(Edge, Vec3)>& needs_split,
                  const Middle& middle) {
  // So many halvings leave a millionth of an edge.
  for (int round = 0; round < 20; ++round) {
    const auto point_on = [&](Edge edge) {
      const Vec3 point = middle(mesh.vertices[edge[0].from], mesh.vertices[edge[0].to]);
      return needs_split(edge, point) ? std::optional(point) : std::nullopt;
    };
    const int before = mesh.triangle_count();
    if (count_of(split_edges(mesh, point_on)) == before) return;
    if (mesh.triangle_count() > 2e7)
      throw InputError("the curved surface needs more than 20 million triangles");
  }
}

SurfaceMesh refine(SurfaceMesh mesh, double size, const Middle& middle) {
  if (!(size > 0) || least_refined_count(mesh, size) > 1e8)
    throw InputError("a mesh size of {:g} m gives more than 100 million triangles; raise it", size);
  const int first_new = count_of(mesh.vertices);
  // Longest edges first, and the outline of a flat part before its inside, which turning often shortens for
  // free. Any other order cuts a needle lengthwise into more needles.
  double longest = longest_edge(mesh);
  while (longest > size * (1 + 1e-9)) {
    for (const bool only_fixed : {true, false}) {
      split_long_edges(mesh, std::max(size * (1 + 1e-9), 0.6 * longest), only_fixed, middle);
      turn_edges(mesh, first_new);
    }
    longest = longest_edge(mesh);
  }
  return mesh;
}

double least_refined_count(const SurfaceMesh& mesh, double size) {
  const double equilateral = std::sqrt(3.0) / 4 * size * size;
  return std::max(
      {area(mesh) / equilateral, longest_edge(mesh) / size, static_cast<double>(mesh.triangle_count())});
}

}  // namespace fieldline
