#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldline/base/bernstein.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// Its vertices ascend, so both neighbours of a face see it alike, and half of all determinants are negative.
/// Face f lies opposite corner f. The side 4 e + f is face f as element e sees it.
using Tetrahedron = std::array<int, 4>;

/// The control points of a curved element, in the cubic Bernstein basis.
using CubicNet = std::array<Vec3, tetrahedron_basis_size(3)>;

/// Elements or sides, known by a name, a number or both. Groups may overlap.
struct MeshGroup {
  std::string name;
  std::optional<int> number;
  std::vector<int> members;  ///< ascending

  /// The name, or else the number.
  [[nodiscard]] std::string label() const { return Group{name, number, {}}.label(); }
};

/// An element's map from reference coordinates, at one point.
struct Chart {
  Vec3 position;
  std::array<Vec3, 3> tangents;  ///< the columns of the Jacobian J

  [[nodiscard]] double determinant() const { return dot(tangents[0], cross(tangents[1], tangents[2])); }
  /// The gradients of the reference coordinates: the rows of the inverse of J.
  [[nodiscard]] std::array<Vec3, 3> gradients() const;
  /// The outward normal of a face, times its area per area in reference coordinates.
  [[nodiscard]] Vec3 area_vector(int face) const;
};

/// The products of three vectors with one, and the sum of three vectors with the weights in one.
inline Vec3 dots(const std::array<Vec3, 3>& vectors, Vec3 v) {
  return {dot(vectors[0], v), dot(vectors[1], v), dot(vectors[2], v)};
}
inline Vec3 combined(const std::array<Vec3, 3>& vectors, Vec3 weights) {
  return weights.x * vectors[0] + weights.y * vectors[1] + weights.z * vectors[2];
}

/// Straight and curved tetrahedra, in metres. Fill it, and then call `connect`.
struct VolumeMesh {
  static constexpr int no_side = -1;

  std::vector<Vec3> vertices;
  std::vector<Tetrahedron> tetrahedra;
  /// Of each element, its place in `curves` or -1; empty if all are straight.
  std::vector<int> curve_of = {};
  std::vector<CubicNet> curves = {};
  std::vector<long long> tags = {};      ///< each element's number in its file, if it has one
  std::vector<MeshGroup> volumes = {};   ///< of elements
  std::vector<MeshGroup> surfaces = {};  ///< of sides; an interior face has both of its own in a group
  std::vector<int> opposite = {};        ///< of each side, the neighbour's side, or `no_side`

  /// The middles of those triangles of a file's surfaces that are no sides, each with its group.
  std::vector<std::pair<MeshGroup, Vec3>> stray_faces = {};

  [[nodiscard]] int element_count() const { return count_of(tetrahedra); }
  [[nodiscard]] bool is_curved(int element) const { return !curve_of.empty() && curve_of[element] >= 0; }
  [[nodiscard]] Chart chart(int element, const TetrahedronPoint& point) const;
  [[nodiscard]] std::vector<Chart> charts(int element, std::span<const TetrahedronPoint> points) const;
  /// Of the straight element with the same corners, at its centroid.
  [[nodiscard]] Chart straight_chart(int element) const;
  /// At the middle of a side.
  [[nodiscard]] Chart side_chart(int side) const;
  /// The vertices of a side, ascending.
  [[nodiscard]] Triangle face_vertices(int side) const;
  /// Each as its vertices, ascending.
  [[nodiscard]] std::array<std::pair<int, int>, 3> face_edges(int side) const {
    const auto [a, b, c] = face_vertices(side);
    return {{{a, b}, {a, c}, {b, c}}};
  }
  /// Around the element, curved or not.
  [[nodiscard]] Bounds bounds(int element) const;
  /// "element 12 of 'air' at (0.1, 0, 0.5)"
  [[nodiscard]] std::string describe(int element) const;
};

/// The middle of a face, in its element.
[[nodiscard]] TetrahedronPoint face_center(int face);

[[nodiscard]] Lists sides_by_lowest_vertex(const VolumeMesh& mesh);

/// Finds `opposite`. Throws InputError for an element without volume, a curved one that is inverted
/// somewhere, and neighbours that overlap. Where only its boundary is wanted, the first two need no check.
void connect(VolumeMesh& mesh, bool checks_shapes = true);

/// Moves vertices and control points by an affine map.
template <class Map>
void transform(VolumeMesh& mesh, Map&& map) {
  for (Vec3& vertex : mesh.vertices) vertex = map(vertex);
  for (auto& [group, point] : mesh.stray_faces) point = map(point);
  for (CubicNet& net : mesh.curves)
    for (Vec3& point : net) point = map(point);
}

/// A quick test that proves most elements not to be squashed.
[[nodiscard]] bool is_gently_curved(const VolumeMesh& mesh, int element);
/// Whether its curve leaves an element less than a tenth of its thickness somewhere.
[[nodiscard]] bool is_squashed(const VolumeMesh& mesh, int element);

/// The sides of these elements, ascending, whose neighbours are not among them.
[[nodiscard]] std::vector<int> boundary_of(const VolumeMesh& mesh, std::span<const int> elements);

/// Some elements, in that order and connected, without groups.
[[nodiscard]] VolumeMesh submesh(const VolumeMesh& mesh, std::span<const int> elements);

/// The members, ascending, of the volumes or the surfaces with these names or numbers. An unknown one is an
/// InputError that lists the groups. With no label, they are all elements, or all sides of the outer
/// boundary.
[[nodiscard]] std::vector<int> elements_in(const VolumeMesh& mesh, std::span<const std::string> labels);
[[nodiscard]] std::vector<int> sides_in(const VolumeMesh& mesh, std::span<const std::string> labels);

}  // namespace fieldline
