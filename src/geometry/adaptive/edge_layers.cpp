#include "geometry/adaptive/edge_layers.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// The first row is then 4e-6 of a triangle wide.
constexpr double most_rows = 64;

}  // namespace

EdgeLayers::EdgeLayers(const CurvedMesh& coarse, std::span<const double> widths) {
  const SurfaceMesh& mesh = coarse.mesh;
  const auto has_width = [&](int vertex) { return std::isfinite(widths[vertex]); };
  std::multimap<int, Vec3> creases;
  const std::vector<int> signatures = group_signatures(mesh);
  for_each_edge(mesh, [&](Edge edge) {
    for (const int vertex : {edge[0].from, edge[0].to})
      if (has_width(vertex) && coarse.is_crease(edge, signatures))
        creases.emplace(vertex, normalized(mesh.vertices[edge[0].to] - mesh.vertices[edge[0].from]));
  });

  std::map<std::pair<int, int>, Rail> rails;
  const auto rail_from = [&](int from, int to) -> const Rail& {
    Rail& rail = rails[{from, to}];
    if (!rail.empty()) return rail;
    double height = 0;
    for (auto [crease, end] = creases.equal_range(from); crease != end; ++crease)
      height = std::max(height, norm(cross(crease->second, mesh.vertices[to] - mesh.vertices[from])));
    const double count = std::min(most_rows, std::round(std::pow(height / widths[from], 1 / grading)));
    rail.emplace_back(from, 0);
    for (int row = 1; row < count; ++row) {
      rail.emplace_back(mesh.vertices.size() + cuts_.size(), std::pow(row / count, grading));
      cuts_.push_back({from, to, rail.back().second});
    }
    rail.emplace_back(to, 1);
    return rail;
  };

  for (int t = 0; t < mesh.triangle_count(); ++t) {
    const Triangle& own = mesh.triangles[t];
    int a = 0;
    while (a < 3 && !(has_width(own[a]) && !has_width(own[(a + 2) % 3]))) ++a;
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    if (a == 3) {
      rows.push_back({t, count_of(triangles_), count_of(triangles_) + 1, {1, 1, 1}});
      triangles_.push_back(own);
    } else if (has_width(own[b])) {
      add_rows(t, rail_from(own[a], own[c]), rail_from(own[b], own[c]), c, b);
    } else {
      add_rows(t, rail_from(own[a], own[c]), rail_from(own[a], own[b]), c, a);
    }
    origins.resize(triangles_.size(), t);
  }
}

void EdgeLayers::add_rows(int coarse, const Rail& left, const Rail& right, int left_side, int right_side) {
  const bool is_fan = left.front().first == right.front().first;
  const int count = std::max(count_of(left), count_of(right)) - 1;
  // Both rails advance in the row where they meet, or else it would have no area.
  const auto step = [&](const Rail& rail, int row) {
    return rail[(row * (count_of(rail) - 1) + (is_fan ? count - 1 : 0)) / count];
  };
  for (int n = 0; n < count; ++n) {
    const auto [a, from_left] = step(left, n);
    const auto [b, from_right] = step(right, n);
    const auto [c, to_right] = step(right, n + 1);
    const auto [d, to_left] = step(left, n + 1);
    Row row{coarse, count_of(triangles_), 0, {}, {a, b}};
    for (const Triangle& half : {Triangle{a, b, c}, Triangle{a, c, d}})
      if (half[0] != half[1] && half[1] != half[2] && half[2] != half[0]) triangles_.push_back(half);
    row.end = count_of(triangles_);
    row.fractions[left_side] = to_left - from_left;
    row.fractions[right_side] = to_right - from_right;
    row.fractions[3 - left_side - right_side] = n == (is_fan ? count - 1 : 0) ? 1 : 0;
    rows.push_back(row);
  }
}

SurfaceMesh EdgeLayers::applied_to(SurfaceMesh coarse) const {
  if (cuts_.empty()) return coarse;
  for (const auto& [from, to, fraction] : cuts_)
    coarse.vertices.push_back(coarse.vertices[from] +
                              fraction * (coarse.vertices[to] - coarse.vertices[from]));
  replace_triangles(coarse, triangles_, origins);
  return coarse;
}

}  // namespace fieldline
