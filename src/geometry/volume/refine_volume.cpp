#include "geometry/volume/refine_volume.hpp"

#include <unordered_map>

#include "base/bernstein_matrices.hpp"

namespace fieldline {
namespace {

/// A vertex of a child: the middle between two corners of its parent, which may be the same.
using Midpoint = std::array<int, 2>;
using Child = std::array<Midpoint, 4>;

TetrahedronPoint point_of(const Midpoint& middle) {
  TetrahedronPoint point{};
  for (const int corner : middle) point[corner] += 0.5;
  return point;
}

/// One at each corner, and four around the shortest diagonal of the octahedron that is left.
std::vector<Child> children_of(const VolumeMesh& mesh, int element) {
  const auto diagonal = [&](const std::array<int, 4>& c) {
    return distance(mesh.chart(element, point_of({c[0], c[1]})).position,
                    mesh.chart(element, point_of({c[2], c[3]})).position);
  };
  const std::array<std::array<int, 4>, 3> pairings{{{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}}};
  const auto [a, b, c, d] = *std::ranges::min_element(pairings, {}, diagonal);
  const std::array<Midpoint, 4> ring{{{a, c}, {a, d}, {b, d}, {b, c}}};
  std::vector<Child> children;
  for (int k = 0; k < 4; ++k) {
    children.push_back({{{k, 0}, {k, 1}, {k, 2}, {k, 3}}});
    children.push_back({{{a, b}, {c, d}, ring[k], ring[(k + 1) % 4]}});
  }
  return children;
}

CubicNet net_of(const VolumeMesh& mesh, int element, const Child& child) {
  static const std::vector<TetrahedronPoint> lattice = lattice_points(3);
  static const Matrix to_net = inverse(basis_values(3, lattice));
  CubicNet positions, net;
  for (int n = 0; n < count_of(lattice); ++n) {
    TetrahedronPoint point{};
    for (int k = 0; k < 4; ++k)
      for (const int corner : child[k]) point[corner] += lattice[n][k] / 2;
    positions[n] = mesh.chart(element, point).position;
  }
  for (int n = 0; n < count_of(lattice); ++n) net[n] = row_times(to_net, n, positions);
  return net;
}

/// The parent's face that a child's face lies in, or -1.
int parent_face(const Child& child, int face) {
  unsigned touched = 0;
  for (int k = 0; k < 4; ++k) touched |= k == face ? 0 : 1U << child[k][0] | 1U << child[k][1];
  return touched == 0b1111 ? -1 : std::countr_one(touched);
}

std::vector<MeshGroup> inherited(std::vector<MeshGroup> groups, const Lists& children) {
  for (MeshGroup& group : groups) {
    std::vector<int> members;
    for (const int parent : group.members)
      members.insert(members.end(), children[parent].begin(), children[parent].end());
    std::ranges::sort(members);
    group.members = std::move(members);
  }
  return groups;
}

}  // namespace

double longest_edge(const VolumeMesh& mesh) {
  double longest = 0;
  for (const Tetrahedron& corners : mesh.tetrahedra)
    for (int a = 0; a < 4; ++a)
      for (int b = 0; b < a; ++b)
        longest = std::max(longest, distance(mesh.vertices[corners[a]], mesh.vertices[corners[b]]));
  return longest;
}

VolumeMesh split_in_eight(const VolumeMesh& mesh) {
  VolumeMesh fine;
  std::unordered_map<long long, int> vertex_between;
  std::vector<int> parents, parent_sides;
  for (int element = 0; element < mesh.element_count(); ++element) {
    const auto vertex_at = [&](const Midpoint& middle) {
      const auto [low, high] =
          std::minmax(mesh.tetrahedra[element][middle[0]], mesh.tetrahedra[element][middle[1]]);
      const auto [entry, is_new] =
          vertex_between.try_emplace((static_cast<long long>(low) << 32) + high, count_of(fine.vertices));
      if (is_new) fine.vertices.push_back(mesh.chart(element, point_of(middle)).position);
      return entry->second;
    };
    for (Child child : children_of(mesh, element)) {
      std::ranges::sort(child, {}, vertex_at);
      std::ranges::transform(child, fine.tetrahedra.emplace_back().begin(), vertex_at);
      fine.curve_of.push_back(mesh.is_curved(element) ? count_of(fine.curves) : -1);
      if (mesh.is_curved(element)) fine.curves.push_back(net_of(mesh, element, child));
      if (!mesh.tags.empty()) fine.tags.push_back(mesh.tags[element]);
      parents.push_back(element);
      for (int face = 0; face < 4; ++face)
        parent_sides.push_back(parent_face(child, face) < 0 ? -1 : 4 * element + parent_face(child, face));
    }
  }
  fine.volumes = inherited(mesh.volumes, invert(parents, mesh.element_count()));
  fine.surfaces = inherited(mesh.surfaces, invert(parent_sides, 4 * mesh.element_count()));
  fine.stray_faces = mesh.stray_faces;
  connect(fine);
  return fine;
}

}  // namespace fieldline
