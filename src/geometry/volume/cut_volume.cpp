#include "geometry/volume/cut_volume.hpp"

namespace fieldline {
namespace {

/// A triangle within an element.
struct Facet {
  int element;
  std::array<TetrahedronPoint, 3> corners;
};

void add_facets(std::vector<Facet>& facets, int element, const std::array<double, 4>& heights) {
  std::vector<TetrahedronPoint> ends;
  for (int below = 0; below < 4; ++below)
    for (int above = 0; above < 4; ++above) {
      if (heights[below] > 0 || heights[above] <= 0) continue;
      TetrahedronPoint& end = ends.emplace_back();
      end[above] = heights[below] / (heights[below] - heights[above]);
      end[below] = 1 - end[above];
    }
  // Four ends come as the rows of a quadrangle, so they form a strip.
  for (int n = 2; n < count_of(ends); ++n) facets.push_back({element, {ends[n - 2], ends[n - 1], ends[n]}});
}

}  // namespace

VolumeCut cut_volume(const VolumeMesh& mesh, std::span<const int> elements, int axis, double position,
                     int triangles) {
  std::vector<Facet> facets;
  for (const int element : elements) {
    std::array<double, 4> heights{};
    for (int corner = 0; corner < 4; ++corner)
      heights[corner] = mesh.vertices[mesh.tetrahedra[element][corner]][axis] - position;
    add_facets(facets, element, heights);
  }
  const int parts = std::max(1, static_cast<int>(std::sqrt(triangles / std::max(1, count_of(facets)))));
  VolumeCut cut;
  for (const auto& [element, corners] : facets)
    for (int row = 0; row <= parts; ++row)
      for (int column = 0; column <= row; ++column) {
        TetrahedronPoint point{};
        for (int k = 0; k < 4; ++k)
          point[k] =
              ((parts - row) * corners[0][k] + (row - column) * corners[1][k] + column * corners[2][k]) /
              parts;
        const int vertex = count_of(cut.locations);
        cut.locations.push_back({element, point});
        cut.mesh.vertices.push_back(mesh.chart(element, point).position);
        if (column > 0) cut.mesh.triangles.push_back({vertex - row - 1, vertex - 1, vertex});
        if (column > 0 && column < row)
          cut.mesh.triangles.push_back({vertex - row - 1, vertex, vertex - row});
      }
  return cut;
}

}  // namespace fieldline
