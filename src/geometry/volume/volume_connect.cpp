// The neighbours of tetrahedra, and the checks of a mesh that need no search.

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {
namespace {

void check_shape(const VolumeMesh& mesh, int element) {
  // The determinant of a cubic element has degree 6. Where it varies much, it could dip between so few
  // samples.
  static const std::array lattices{lattice_points(6), lattice_points(24)};
  const double straight = mesh.straight_chart(element).determinant();
  if (!(std::abs(straight) > 1e-11 * std::pow(mesh.bounds(element).diagonal(), 3)))
    throw InputError("{} is flat, and has no volume; mesh again, with Mesh.Optimize in Gmsh",
                     mesh.describe(element));
  if (is_gently_curved(mesh, element)) return;
  bool is_even = true;
  for (const std::vector<TetrahedronPoint>& samples : lattices) {
    for (const TetrahedronPoint& point : samples) {
      const Chart chart = mesh.chart(element, point);
      is_even = is_even && chart.determinant() / straight > 0.4;
      if (!(chart.determinant() / straight > 0))
        throw InputError(
            "the curved {} is inverted: its Jacobian changes sign near {}. Mesh again with "
            "Mesh.HighOrderOptimize = 2 in Gmsh, or with smaller elements there",
            mesh.describe(element), format_point(chart.position));
    }
    if (is_even) return;
  }
}

void join_sides(VolumeMesh& mesh, int side, int other) {
  if (mesh.opposite[side] != VolumeMesh::no_side)
    throw InputError("{} shares a face with more than one other element, so volumes overlap; mesh again",
                     mesh.describe(side / 4));
  const auto outward = [&](int of) { return mesh.straight_chart(of / 4).area_vector(of % 4); };
  if (dot(outward(side), outward(other)) >= 0)
    throw InputError("{} and {} lie on the same side of their common face, so one is inverted; mesh again",
                     mesh.describe(side / 4), mesh.describe(other / 4));
  mesh.opposite[side] = other;
  mesh.opposite[other] = side;
}

}  // namespace

Lists sides_by_lowest_vertex(const VolumeMesh& mesh) {
  std::vector<int> lowest(4 * mesh.tetrahedra.size());
  for (int side = 0; side < count_of(lowest); ++side) lowest[side] = mesh.face_vertices(side)[0];
  return invert(lowest, count_of(mesh.vertices));
}

void connect(VolumeMesh& mesh, bool checks_shapes) {
  if (checks_shapes) parallel_for(mesh.element_count(), [&](int element) { check_shape(mesh, element); });
  const Lists sides_at = sides_by_lowest_vertex(mesh);
  mesh.opposite.assign(sides_at.items.size(), VolumeMesh::no_side);
  parallel_for(sides_at.count(), [&](int vertex) {
    std::vector<std::pair<Triangle, int>> sides;
    sides.reserve(sides_at[vertex].size());
    for (const int side : sides_at[vertex]) sides.emplace_back(mesh.face_vertices(side), side);
    std::sort(sides.begin(), sides.end());
    for (int k = 1; k < count_of(sides); ++k)
      if (sides[k].first == sides[k - 1].first) join_sides(mesh, sides[k - 1].second, sides[k].second);
  });
}

}  // namespace fieldline
