#include "geometry/adaptive/curved_mesh.hpp"

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/surface_query.hpp"

namespace fieldline {
namespace {

/// A point is to move by `shift`, of which only the part along `normal` matters.
struct Demand {
  Vec3 normal, shift;
};

/// From `start`, the nearest shift that meets them, as far as their normals differ clearly.
Vec3 meet(std::span<const Demand> demands, Vec3 start) {
  for (int sweep = 0; sweep < 4; ++sweep)
    for (const auto& [normal, shift] : demands) start = start + dot(normal, shift - start) * normal;
  return start;
}

bool is_turned(const Corners& before, const Corners& after) {
  return !(dot(area_vector(after), unit_normal(before)) > 0.3 * std::max(area(before), area(after)));
}

/// Moves vertices as far as that turns no triangle over.
std::vector<Vec3> shifted(const SurfaceMesh& mesh, std::vector<Vec3> shifts) {
  SurfaceMesh moved{mesh.vertices, mesh.triangles};
  for (int round = 0, turned = 1; turned > 0; ++round) {
    std::ranges::transform(mesh.vertices, shifts, moved.vertices.begin(), std::plus());
    turned = 0;
    for (int t = 0; t < mesh.triangle_count(); ++t)
      for (const int vertex : mesh.triangles[t])
        if (shifts[vertex] != Vec3() && is_turned(mesh.corners(t), moved.corners(t))) {
          shifts[vertex] = (round < 4 ? 0.5 : 0) * shifts[vertex];
          ++turned;
        }
  }
  return moved.vertices;
}

class PatchFinder {
 public:
  PatchFinder(const SurfaceMesh& mesh, std::span<const QuadraticTriangle> patches)
      : mesh_(mesh), patches_(patches), query_(flat_mesh(patches)), equals_(mesh.triangles.size()) {
#pragma omp parallel for schedule(dynamic, 256)
    for (int t = 0; t < mesh.triangle_count(); ++t) {
      const Corners corners = mesh.corners(t);
      const auto is_equal = [&](int patch) {
        return patch < count_of(patches) &&
               std::is_permutation(corners.begin(), corners.end(), patches[patch].begin());
      };
      if (const int patch = is_equal(t) ? t : query_.nearest(centroid(corners)).triangle; is_equal(patch))
        equals_[t] = patch;
    }
  }

  /// For a point on the border of a triangle.
  [[nodiscard]] Demand demand_at(Vec3 point, int t) const {
    const Corners triangle = mesh_.corners(t);
    const Vec3 normal = unit_normal(triangle);
    const std::optional<int> equal = equals_[t];
    const SurfaceQuery::Nearest nearest = equal ? SurfaceQuery::Nearest{*equal, point, 0}
                                                : query_.nearest(point + 1e-3 * (centroid(triangle) - point));
    const QuadraticTriangle& nodes = patches_[nearest.triangle];
    const Corners flat{nodes[0], nodes[1], nodes[2]};
    const double rise = std::abs(dot(point_of_patch(nodes, middle_of_triangle) - centroid(flat), normal));
    if (nearest.distance > rise / 2 + 1e-6 * longest_edge(flat) ||
        std::abs(dot(normal, unit_normal(flat))) < 0.9)
      return {normal, {}};
    const Vec3 shift = point_of_patch(nodes, barycentric(flat, point)) - point;
    return {normal, norm(shift) > 1e-9 * longest_edge(flat) + 1e-14 * norm(point) ? shift : Vec3()};
  }

 private:
  static SurfaceMesh flat_mesh(std::span<const QuadraticTriangle> patches) {
    SurfaceMesh flat;
    for (const QuadraticTriangle& nodes : patches) {
      const int first = count_of(flat.vertices);
      flat.vertices.insert(flat.vertices.end(), nodes.begin(), nodes.begin() + 3);
      flat.triangles.push_back({first, first + 1, first + 2});
    }
    return flat;
  }

  const SurfaceMesh& mesh_;
  std::span<const QuadraticTriangle> patches_;
  SurfaceQuery query_;
  std::vector<std::optional<int>> equals_;  ///< the patch of each triangle that is a whole one
};

Vec3 meet_from_largest(std::span<const Demand> demands) {
  return demands.empty() ? Vec3() : meet(demands, std::ranges::max(demands, {}, [](const Demand& each) {
                                                    return norm(each.shift);
                                                  }).shift);
}

Lists corners_at_vertices(const SurfaceMesh& mesh) {
  return invert({mesh.triangles.front().data(), 3 * mesh.triangles.size()}, count_of(mesh.vertices));
}

}  // namespace

CurvedMesh::CurvedMesh(SurfaceMesh flat, std::span<const QuadraticTriangle> patches)
    : mesh(std::move(flat)), bulges(mesh.triangles.size()), blurs(mesh.triangles.size()) {
  if (patches.empty()) return;
  const PatchFinder finder(mesh, patches);
  const Lists corners = corners_at_vertices(mesh);
  std::vector<Vec3> shifts(mesh.vertices.size());
#pragma omp parallel for schedule(dynamic, 256)
  for (int vertex = 0; vertex < corners.count(); ++vertex)
    shifts[vertex] = meet_from_largest(transformed(
        corners[vertex], [&](int corner) { return finder.demand_at(mesh.vertices[vertex], corner / 3); }));
  std::vector<Vec3> moved = shifted(mesh, shifts);
  for_each_edge(mesh, [&](Edge edge) {
    const int from = edge[0].from, to = edge[0].to;
    const Vec3 middle = straight_middle(mesh.vertices[from], mesh.vertices[to]);
    Vec3 bulge = meet_from_largest(transformed(
                     edge, [&](const HalfEdge& half) { return finder.demand_at(middle, half.triangle); })) -
                 0.5 * (shifts[from] + shifts[to]);
    // A sliver, as a cut leaves it, must not fold.
    for (const HalfEdge& half : edge) {
      const Corners own = mesh.corners(half.triangle);
      const Vec3 inward =
          normalized(cross(unit_normal(own), mesh.vertices[half.to] - mesh.vertices[half.from]));
      const double room = 0.2 * dot(own[(half.corner + 2) % 3] - middle, inward);
      bulge = bulge - std::max(0.0, dot(bulge, inward) - room) * inward;
    }
    const double bend = norm(bulge) / distance(mesh.vertices[from], mesh.vertices[to]);
    for (const HalfEdge& half : edge) {
      bulges[half.triangle][half.corner] = bend > 1e-9 ? bulge : Vec3();
      // A parabola through three points of a circle lies so far within it.
      blurs[half.triangle] += 0.53 * norm(bulge) * bend * bend;
    }
  });
  mesh.vertices = std::move(moved);
}

double CurvedMesh::bulge(int triangle) const {
  return std::max({norm(bulges[triangle][0]), norm(bulges[triangle][1]), norm(bulges[triangle][2])});
}

/// Its four quarters lack a quarter of what the flat triangle lacks.
double CurvedMesh::true_area(int triangle) const {
  const Corners corners = mesh.corners(triangle);
  QuadraticTriangle nodes;
  for (int k = 0; k < 3; ++k) {
    nodes[k] = corners[k];
    nodes[3 + k] = straight_middle(corners[k], corners[(k + 1) % 3]) + bulges[triangle][k];
  }
  double quarters = 0;
  for (const auto& [a, b, c] : patch_quarters) quarters += area(Corners{nodes[a], nodes[b], nodes[c]});
  return (4 * quarters - area(corners)) / 3;
}

Vec3 CurvedMesh::lifted(int triangle, Vec3 point) const {
  const Barycentric at = barycentric(mesh.corners(triangle), point);
  for (int k = 0; k < 3; ++k) point = point + 4 * at[k] * at[(k + 1) % 3] * bulges[triangle][k];
  return point;
}

double CurvedMesh::kink(Edge edge) const {
  std::array<Vec3, 2> inward;
  const Vec3 along = normalized(mesh.vertices[edge[0].to] - mesh.vertices[edge[0].from]);
  for (int side = 0; side < 2; ++side) {
    const auto& [from, to, t, k] = edge[side];
    const Vec3 median =
        mesh.corners(t)[(k + 2) % 3] - straight_middle(mesh.vertices[from], mesh.vertices[to]);
    const Vec3 tangent = median + 2 * (bulges[t][(k + 1) % 3] + bulges[t][(k + 2) % 3] - bulges[t][k]);
    inward[side] = tangent - dot(tangent, along) * along;
  }
  return std::atan2(norm(cross(inward[0], inward[1])), -dot(inward[0], inward[1]));
}

bool CurvedMesh::is_crease(Edge edge, std::span<const int> signatures) const {
  return edge.size() != 2 || signatures[edge[0].triangle] != signatures[edge[1].triangle] ||
         kink(edge) > least_kink;
}

std::vector<int> CurvedMesh::split(const std::vector<bool>& is_marked,
                                   const std::function<void(Edge)>& on_split) {
  const std::vector<Triangle> before = mesh.triangles;
  std::vector<std::array<int, 2>> ends = transformed(indices(count_of(mesh.vertices)), [](int vertex) {
    return std::array{vertex, vertex};
  });
  const auto middle = [&](Edge edge) -> std::optional<Vec3> {
    if (std::ranges::none_of(
            edge, [&](const HalfEdge& half) { return is_marked[3 * half.triangle + half.corner]; }))
      return std::nullopt;
    on_split(edge);
    const auto& [from, to, t, corner] = edge[0];
    ends.push_back({from, to});
    return straight_middle(mesh.vertices[from], mesh.vertices[to]) + bulges[t][corner];
  };
  std::vector<int> origins = split_edges(mesh, middle, true);
  // The bulge is a quadratic form of an edge's barycentric components in the old triangle.
  std::vector<std::array<Vec3, 3>> finer(origins.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (int k = 0; k < 3 && is_curved(origins[t]); ++k) {
      Barycentric way{};
      for (int n = 0; n < 3; ++n)
        way[n] = 0.5 * static_cast<double>(
                           std::ranges::count(ends[mesh.triangles[t][(k + 1) % 3]], before[origins[t]][n]) -
                           std::ranges::count(ends[mesh.triangles[t][k]], before[origins[t]][n]));
      for (int n = 0; n < 3; ++n)
        finer[t][k] = finer[t][k] - way[n] * way[(n + 1) % 3] * bulges[origins[t]][n];
    }
  bulges = std::move(finer);
  blurs = transformed(origins, [&](int origin) { return blurs[origin]; });
  return origins;
}

void CurvedMesh::improve(int first_new) {
  std::vector<int> signatures = group_signatures(mesh);
  for (int t = 0; t < mesh.triangle_count(); ++t)
    if (is_curved(t)) signatures[t] = -1 - t;
  turn_edges(mesh, first_new, signatures);
}

std::vector<Vec3> CurvedMesh::straddling_vertices() const {
  if (std::ranges::max(blurs) == 0) return mesh.vertices;
  // A vertex follows its creases, and then each smooth sector of the triangles around it.
  struct Line {
    Vec3 swept;
    double length = 0;
    int count = 0;
  };
  std::vector<Line> lines(mesh.vertices.size());
  DisjointSets sectors(3 * mesh.triangle_count());
  const std::vector<int> signatures = group_signatures(mesh);
  for_each_edge(mesh, [&](Edge edge) {
    const double length = distance(mesh.vertices[edge[0].from], mesh.vertices[edge[0].to]);
    for (const int vertex : {edge[0].from, edge[0].to}) {
      const auto corner_in = [&](const HalfEdge& half) {
        return 3 * half.triangle + (half.corner + (half.from == vertex ? 0 : 1)) % 3;
      };
      if (edge.size() == 2 && kink(edge) <= least_kink) sectors.merge(corner_in(edge[0]), corner_in(edge[1]));
      if (Line& line = lines[vertex]; is_crease(edge, signatures))
        line = {line.swept + 2 * length / 3 * bulges[edge[0].triangle][edge[0].corner], line.length + length,
                line.count + 1};
    }
  });
  const Lists corners = corners_at_vertices(mesh);
  std::vector<Vec3> shifts(mesh.vertices.size());
  for (int vertex = 0; vertex < corners.count(); ++vertex) {
    std::map<int, std::pair<Vec3, double>> sums;  // of the area and of the volume up to the true surface
    for (const int corner : corners[vertex]) {
      auto& [area_sum, volume] = sums[sectors.find(corner)];
      Vec3 own = area_vector(mesh.corners(corner / 3));
      if (dot(own, area_sum) < 0) own = -own;
      const auto& [a, b, c] = bulges[corner / 3];
      area_sum = area_sum + own;
      volume += dot(own, a + b + c) / 3;
    }
    std::vector<Demand> demands;
    demands.reserve(sums.size());
    for (const auto& [first, sum] : sums)
      demands.push_back({normalized(sum.first), sum.second / dot(sum.first, sum.first) * sum.first});
    const Line& line = lines[vertex];
    shifts[vertex] = meet(demands, line.count == 2 ? line.swept / line.length : Vec3());
  }
  return shifted(mesh, std::move(shifts));
}

}  // namespace fieldline
