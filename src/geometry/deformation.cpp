#include "fieldline/geometry/deformation.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/parallel.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

/// `order` has the corner of the other's triangles for each of the mesh's.
std::optional<std::vector<Vec3>> match_by_triangles(const SurfaceMesh& mesh, const SurfaceMesh& other,
                                                    Triangle order) {
  std::vector<int> partners(mesh.vertices.size(), -1);
  std::vector<Vec3> vertices(partners.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (int corner = 0; corner < 3; ++corner) {
      const int own = mesh.triangles[t][corner], theirs = other.triangles[t][order[corner]];
      if (const int known = std::exchange(partners[own], theirs);
          known >= 0 && other.vertices[known] != other.vertices[theirs])
        return std::nullopt;
      vertices[own] = other.vertices[theirs];
    }
  return vertices;
}

/// Whether each edge of `other` is one of the mesh, or the other diagonal of two of its triangles.
bool has_same_edges(const SurfaceMesh& mesh, const SurfaceMesh& other) {
  const auto apex = [&](const HalfEdge& half) {
    return mesh.triangles[half.triangle][(half.corner + 2) % 3];
  };
  std::vector<std::pair<int, int>> allowed;
  for_each_edge(mesh, [&](Edge edge) {
    allowed.emplace_back(std::minmax(edge[0].from, edge[0].to));
    if (edge.size() == 2) allowed.emplace_back(std::minmax({apex(edge[0]), apex(edge[1])}));
  });
  sort_unique(allowed);
  return std::ranges::all_of(other.triangles, [&](const Triangle& triangle) {
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int corner) {
      return std::binary_search(allowed.begin(), allowed.end(),
                                std::minmax({triangle[corner], triangle[(corner + 1) % 3]}));
    });
  });
}

/// Whether its area, as seen along the first normal, passes zero on the straight way from one to the other.
bool turns_over(const Corners& from, const Corners& to) {
  const Vec3 normal = area_vector(from);
  const auto area_ratio = [&](const Corners& corners) {
    return dot(area_vector(corners), normal) / dot(normal, normal);
  };
  const double end = area_ratio(to),
               middle =
                   area_ratio({0.5 * (from[0] + to[0]), 0.5 * (from[1] + to[1]), 0.5 * (from[2] + to[2])});
  const double curve = 2 * (1 + end) - 4 * middle, slope = end - 1 - curve;  // 1 + slope t + curve t^2
  const double lowest_at = curve > 0 ? std::clamp(-slope / (2 * curve), 0.0, 1.0) : 1;
  return !(1 + lowest_at * (slope + lowest_at * curve) > 1e-6);
}

/// Whether a point meets a triangle while both move straight from one place to another.
bool passes_through(Vec3 start, Vec3 end, const Corners& from, const Corners& to) {
  const auto seen_at = [&](double time) {
    const auto corner = [&](int k) { return (1 - time) * (from[k] - start) + time * (to[k] - end); };
    return Corners{corner(0), corner(1), corner(2)};
  };
  const auto height = [&](double time) {
    const Corners corners = seen_at(time);
    return dot(area_vector(corners), corners[0]);
  };
  const double first = height(0);
  if (!(first * height(1) < 0)) return false;
  double time = 0;
  for (int halving = 1; halving < 40; ++halving)
    if (const double later = time + std::ldexp(1, -halving); first * height(later) > 0) time = later;
  return time > 1e-9 && std::ranges::min(barycentric(seen_at(time), {})) > -1e-9;
}

/// A sheet has no inside that would tell, so some points of each are followed on their way.
std::optional<int> find_sheet_that_passes(const SurfaceMesh& mesh, const SurfaceMesh& moved,
                                          std::span<const Shell> shells) {
  const int sheets = static_cast<int>(std::ranges::count(shells, false, &Shell::is_closed));
  for (const Shell& sheet : shells) {
    const int count = sheet.is_closed ? 0 : std::clamp(256 / sheets, 1, 16);
    for (int n = 0; n < count; ++n) {
      const int own = sheet.triangles[(2 * n + 1) * sheet.triangles.size() / (2 * std::size_t{1} * count)];
      const Vec3 start = centroid(mesh.corners(own)), end = centroid(moved.corners(own));
      const auto is_met = [&](int t) {
        return passes_through(start, end, mesh.corners(t), moved.corners(t));
      };
      for (const Shell& other : shells)
        if (&other != &sheet && std::ranges::any_of(other.triangles, is_met)) return own;
    }
  }
  return std::nullopt;
}

}  // namespace

double ShapeModel::captured() const {
  return std::min(1.0, std::accumulate(variances.begin(), variances.end(), 0.0) / total_variance);
}

std::vector<double> ShapeModel::vertex_variances() const {
  std::vector<double> sums(mean.size());
  for (int index = 0; index < mode_count(); ++index)
    for (std::size_t vertex = 0; const Vec3& way : mode(index))
      sums[vertex++] += variances[index] * dot(way, way);
  return sums;
}

std::vector<Vec3> ShapeModel::displacement(std::span<const double> coefficients) const {
  std::vector<Vec3> sum = mean;
  for (int index = 0; index < count_of(coefficients); ++index) {
    const double weight = coefficients[index] * std::sqrt(variances.at(index));
    const std::span<const Vec3> shape = mode(index);
    for (std::size_t vertex = 0; vertex < sum.size(); ++vertex)
      sum[vertex] = sum[vertex] + weight * shape[vertex];
  }
  return sum;
}

std::vector<double> ShapeModel::parts_along_modes(std::span<const Vec3> vectors) const {
  std::vector<double> parts(variances.size());
  for (int index = 0; index < mode_count(); ++index)
    parts[index] =
        std::inner_product(vectors.begin(), vectors.end(), mode(index).begin(), 0.0, std::plus(), dot);
  return parts;
}

SurfaceMesh displaced(SurfaceMesh mesh, std::span<const Vec3> displacement) {
  std::ranges::transform(mesh.vertices, displacement, mesh.vertices.begin(), std::plus());
  return mesh;
}

std::optional<std::vector<Vec3>> matching_vertices(const SurfaceMesh& mesh, const SurfaceMesh& other) {
  if (mesh.triangles.size() != other.triangles.size()) return std::nullopt;
  Triangle order{0, 1, 2};
  do
    if (auto vertices = match_by_triangles(mesh, other, order)) return vertices;
  while (std::next_permutation(order.begin(), order.end()));
  return mesh.vertices.size() == other.vertices.size() && has_same_edges(mesh, other)
             ? std::optional(other.vertices)
             : std::nullopt;
}

SurfaceInterpolation::SurfaceInterpolation(const SurfaceMesh& mesh, std::span<const Vec3> points)
    : places(points.size()) {
  if (std::ranges::equal(points, mesh.vertices)) {
    for (int n = 0; n < count_of(points); ++n) places[n] = {{n, n, n}, {1, 0, 0}, 0};
    return;
  }
  const SurfaceQuery query(mesh);
  parallel_for(count_of(points), [&](int n) {
    const auto [triangle, point, distance] = query.nearest(points[n]);
    places[n] = {mesh.triangles[triangle], barycentric(mesh.corners(triangle), point), distance};
  });
}

std::vector<Vec3> SurfaceInterpolation::operator()(std::span<const Vec3> values) const {
  return transformed(places, [&](const Place& place) { return place.of(values); });
}

FoldCheck::FoldCheck(SurfaceMesh unfolded) : mesh_(std::move(unfolded)), shells_(orient_shells(mesh_)) {}

std::optional<std::string> FoldCheck::operator()(const SurfaceMesh& deformed) const {
  SurfaceMesh moved{deformed.vertices, mesh_.triangles};
  const auto at = [&](int t) { return format_point(centroid(mesh_.corners(t))); };
  for (int t = 0; t < mesh_.triangle_count(); ++t)
    if (turns_over(mesh_.corners(t), moved.corners(t)))
      return fmt::format("a triangle turns over at {}", at(t));

  if (auto crossing = SurfaceQuery(moved).find_crossing()) {
    if (SurfaceQuery(mesh_).find_crossing()) {  // shells that run into each other may go on to do so
      std::vector<const Shell*> owners(mesh_.triangles.size());
      for (const Shell& shell : shells_)
        for (const int t : shell.triangles) owners[t] = &shell;
      crossing = SurfaceQuery(moved).find_crossing([&](int a, int b) { return owners[a] == owners[b]; });
    }
    return crossing ? std::optional(fmt::format("the surface crosses itself at {}", format_point(*crossing)))
                    : std::nullopt;
  }
  if (const auto t = find_sheet_that_passes(mesh_, moved, shells_))
    return fmt::format("the sheet at {} passes through another surface", at(*t));
  const std::vector<Shell> shells = orient_shells(moved);
  for (std::size_t s = 0; s < shells.size(); ++s)
    if (const int t = shells_[s].triangles[0];
        shells[s].parent != shells_[s].parent || moved.triangles[t] != mesh_.triangles[t])
      return fmt::format("the surface at {} passes through another, or through itself", at(t));
  return std::nullopt;
}

}  // namespace fieldline
