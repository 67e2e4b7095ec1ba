#include "geometry/true_surface.hpp"

#include <memory>

#include "fieldline/geometry/surface_query.hpp"

namespace fieldline {

Vec3 point_of_patch(const QuadraticTriangle& nodes, const Barycentric& at) {
  Vec3 offset;
  for (int k = 0; k < 3; ++k)
    offset = offset + at[k] * (2 * at[k] - 1) * (nodes[k] - nodes[0]) +
             4 * at[k] * at[(k + 1) % 3] * (nodes[3 + k] - nodes[0]);
  return nodes[0] + offset;
}

std::vector<QuadraticTriangle> patches_of(const SurfaceMesh& mesh, const Middle& middle) {
  std::vector<QuadraticTriangle> patches(mesh.triangles.size());
  for_each_edge(mesh, [&](Edge edge) {
    const Vec3 point = middle(mesh.vertices[edge[0].from], mesh.vertices[edge[0].to]);
    for (const HalfEdge& half : edge) {
      patches[half.triangle][half.corner] = mesh.vertices[half.from];
      patches[half.triangle][3 + half.corner] = point;
    }
  });
  return patches;
}

QuadraticTriangle quadratic_face(const VolumeMesh& mesh, int side) {
  std::vector corners{0, 1, 2, 3};
  std::erase(corners, side % 4);
  QuadraticTriangle nodes;
  for (int k = 0; k < 3; ++k) {
    TetrahedronPoint middle{};
    middle[corners[k]] = middle[corners[(k + 1) % 3]] = 0.5;
    nodes[k] = mesh.vertices[mesh.tetrahedra[side / 4][corners[k]]];
    nodes[3 + k] = mesh.chart(side / 4, middle).position;
  }
  return nodes;
}

Middle TrueSurface::middle() const {
  if (patches.empty()) return straight_middle;
  SurfaceMesh flat;
  for (const QuadraticTriangle& nodes : patches) {
    const int first = count_of(flat.vertices);
    flat.vertices.insert(flat.vertices.end(), nodes.begin(), nodes.end());
    for (const auto& [a, b, c] : patch_quarters) flat.triangles.push_back({first + a, first + b, first + c});
  }
  return [query = std::make_shared<const SurfaceQuery>(flat),
          curved = std::make_shared<const std::vector<QuadraticTriangle>>(patches)](Vec3 from, Vec3 to) {
    const Vec3 straight = straight_middle(from, to);
    const auto [triangle, point, away] = query->nearest(straight);
    if (away > 0.2 * distance(from, to)) return straight;  // the edge is on a flat part of the file
    const QuadraticTriangle& nodes = (*curved)[triangle / 4];
    const Triangle& quarter = patch_quarters[triangle % 4];
    const Barycentric local = barycentric({nodes[quarter[0]], nodes[quarter[1]], nodes[quarter[2]]}, point);
    Barycentric at{};
    for (int k = 0; k < 3; ++k) {
      at[quarter[k] % 3] += local[k] / 2;
      at[quarter[k] < 3 ? quarter[k] : (quarter[k] + 1) % 3] += local[k] / 2;
    }
    return point_of_patch(nodes, at);
  };
}

void Fineness::follow(SurfaceMesh& mesh, const Middle& middle) const {
  if (!tolerance && details.empty()) return;
  const auto is_too_straight = [&](Edge edge, Vec3 point) {
    const Vec3 from = mesh.vertices[edge[0].from], to = mesh.vertices[edge[0].to];
    const double sagitta = distance(point, closest_point_on_segment(from, to, point));
    return sagitta > tolerance.value_or(Bounds::infinity) ||
           std::ranges::any_of(details, [&](const Bounds& box) {
             return sagitta > box.diagonal() / 500 &&
                    distance_squared(box, {point, point}) < dot(to - from, to - from);
           });
  };
  refine_where(mesh, is_too_straight, middle);
}

}  // namespace fieldline
