#include "fieldline/geometry/volume_mesh.hpp"

#include "geometry/group_search.hpp"

namespace fieldline {
namespace {

/// One step of de Casteljau's algorithm in place, from `degree` + 1 to `degree`.
void lower_degree(CubicNet& net, int degree, const TetrahedronPoint& point) {
  static const std::vector<Exponents> basis = basis_exponents(2);
  for (int n = 0; n < tetrahedron_basis_size(degree); ++n) {
    net[n] = point[0] * net[n];
    for (int corner = 1; corner < 4; ++corner)
      net[n] = net[n] + point[corner] * net[basis_index(raised(basis[n], corner))];
  }
}

Chart chart_between(const std::array<Vec3, 4>& corners, const TetrahedronPoint& point, double stretch) {
  const std::array edges{corners[1] - corners[0], corners[2] - corners[0], corners[3] - corners[0]};
  return {corners[0] + combined(edges, {point[1], point[2], point[3]}),
          {stretch * edges[0], stretch * edges[1], stretch * edges[2]}};
}

std::array<Vec3, 4> corners_of(const VolumeMesh& mesh, int element) {
  const auto [a, b, c, d] = mesh.tetrahedra[element];
  return {mesh.vertices[a], mesh.vertices[b], mesh.vertices[c], mesh.vertices[d]};
}

}  // namespace

std::array<Vec3, 3> Chart::gradients() const {
  const auto& [a, b, c] = tangents;
  const double scale = 1 / determinant();
  return {scale * cross(b, c), scale * cross(c, a), scale * cross(a, b)};
}

Vec3 Chart::area_vector(int face) const {
  const std::array<Vec3, 3> rows = gradients();
  return std::abs(determinant()) * (face == 0 ? rows[0] + rows[1] + rows[2] : -rows[face - 1]);
}

Chart VolumeMesh::chart(int element, const TetrahedronPoint& point) const {
  if (!is_curved(element)) return chart_between(corners_of(*this, element), point, 1);
  CubicNet net = curves[curve_of[element]];
  lower_degree(net, 2, point);
  lower_degree(net, 1, point);
  return chart_between({net[0], net[1], net[2], net[3]}, point, 3);
}

std::vector<Chart> VolumeMesh::charts(int element, std::span<const TetrahedronPoint> points) const {
  const Chart origin = chart(element, {1, 0, 0, 0});
  std::vector<Chart> all(points.size(), origin);
  for (std::size_t n = 0; n < points.size(); ++n)
    if (is_curved(element))
      all[n] = chart(element, points[n]);
    else
      all[n].position =
          origin.position + combined(origin.tangents, {points[n][1], points[n][2], points[n][3]});
  return all;
}

Chart VolumeMesh::straight_chart(int element) const {
  return chart_between(corners_of(*this, element), {0.25, 0.25, 0.25, 0.25}, 1);
}

Triangle VolumeMesh::face_vertices(int side) const {
  const Tetrahedron& corners = tetrahedra[side / 4];
  const int face = side % 4;
  return {corners[face < 1 ? 1 : 0], corners[face < 2 ? 2 : 1], corners[face < 3 ? 3 : 2]};
}

Bounds VolumeMesh::bounds(int element) const {
  return is_curved(element) ? bounding_box(curves[curve_of[element]])
                            : bounding_box(corners_of(*this, element));
}

std::string VolumeMesh::describe(int element) const {
  const auto group = std::ranges::find_if(
      volumes, [&](const MeshGroup& volume) { return std::ranges::binary_search(volume.members, element); });
  return fmt::format("element {}{} at {}", tags.empty() ? element + 1 : tags[element],
                     group == volumes.end() ? "" : fmt::format(" of '{}'", group->label()),
                     format_point(straight_chart(element).position));
}

Chart VolumeMesh::side_chart(int side) const { return chart(side / 4, face_center(side % 4)); }

TetrahedronPoint face_center(int face) {
  TetrahedronPoint center{1.0 / 3, 1.0 / 3, 1.0 / 3, 1.0 / 3};
  center[face] = 0;
  return center;
}

bool is_gently_curved(const VolumeMesh& mesh, int element) {
  if (!mesh.is_curved(element)) return true;
  double bulge = 0;
  for_each_exponents(3, [&](const Exponents& a) {
    Vec3 straight;
    for (int corner = 0; corner < 4; ++corner)
      straight = straight + a[corner] / 3.0 * mesh.vertices[mesh.tetrahedra[element][corner]];
    bulge = std::max(bulge, distance(straight, mesh.curves[mesh.curve_of[element]][basis_index(a)]));
  });
  // Each tangent differs from the straight one by six times that at most, so the Jacobian keeps an eighth of
  // its size.
  const auto [a, b, c] = mesh.straight_chart(element).gradients();
  return 6 * bulge * (norm(a) + norm(b) + norm(c)) < 0.5;
}

bool is_squashed(const VolumeMesh& mesh, int element) {
  if (is_gently_curved(mesh, element)) return false;
  static const std::vector<TetrahedronPoint> samples = lattice_points(6);
  const double straight = mesh.straight_chart(element).determinant();
  return std::ranges::any_of(mesh.charts(element, samples),
                             [&](const Chart& chart) { return chart.determinant() / straight < 0.1; });
}

std::vector<int> boundary_of(const VolumeMesh& mesh, std::span<const int> elements) {
  std::vector<int> sides;
  for (const int element : elements)
    for (int side = 4 * element; side < 4 * element + 4; ++side)
      if (mesh.opposite[side] == VolumeMesh::no_side ||
          !std::ranges::binary_search(elements, mesh.opposite[side] / 4))
        sides.push_back(side);
  return sides;
}

VolumeMesh submesh(const VolumeMesh& mesh, std::span<const int> elements) {
  VolumeMesh part{mesh.vertices, {}};
  for (const int element : elements) {
    part.tetrahedra.push_back(mesh.tetrahedra[element]);
    part.curve_of.push_back(mesh.is_curved(element) ? count_of(part.curves) : -1);
    if (mesh.is_curved(element)) part.curves.push_back(mesh.curves[mesh.curve_of[element]]);
  }
  connect(part);
  return part;
}

std::vector<int> elements_in(const VolumeMesh& mesh, std::span<const std::string> labels) {
  if (labels.empty()) return indices(mesh.element_count());
  return members_of(mesh.volumes, &MeshGroup::members, labels, "volume group",
                    "Add a Physical Volume in Gmsh, or a [[group]] with a region");
}

std::vector<int> sides_in(const VolumeMesh& mesh, std::span<const std::string> labels) {
  if (!labels.empty())
    return members_of(mesh.surfaces, &MeshGroup::members, labels, "surface group",
                      "Add a Physical Surface in Gmsh, joined to the volume by Surface In Volume or "
                      "BooleanFragments, or a [[group]] with a region");
  return indices_where(count_of(mesh.opposite),
                       [&](int side) { return mesh.opposite[side] == VolumeMesh::no_side; });
}

}  // namespace fieldline
