#include "geometry/adaptive/patch_recovery.hpp"

#include <set>

#include "base/bernstein_matrices.hpp"

namespace fieldline {
namespace {

constexpr int terms = 6;
/// Between the normals in a patch.
constexpr double patch_cosine = 0.75;

}  // namespace

PatchRecovery::PatchRecovery(const SurfaceMesh& mesh)
    : mesh_(mesh), signatures_(group_signatures(mesh)), fans_(mesh.vertices.size()) {
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (const int vertex : mesh.triangles[t]) fans_[vertex].push_back(t);
}

std::vector<int> PatchRecovery::patch(Vec3 point, int triangle, double radius) const {
  const Vec3 normal = unit_normal(mesh_.corners(triangle));
  std::vector<int> found{triangle};
  std::set<int> seen{triangle};
  for (std::size_t n = 0; n < found.size(); ++n)
    for (const int vertex : mesh_.triangles[found[n]])
      for (const int other : fans_[vertex])
        if (const Corners corners = mesh_.corners(other);
            seen.insert(other).second && signatures_[other] == signatures_[triangle] &&
            distance(centroid(corners), point) < radius && dot(unit_normal(corners), normal) > patch_cosine)
          found.push_back(other);
  return found;
}

std::vector<std::pair<int, double>> PatchRecovery::weights(Vec3 point, int triangle, double radius) const {
  const std::vector<int> triangles = patch(point, triangle, radius);
  if (count_of(triangles) < 2 * terms) return {{triangle, 1}};
  const Vec3 normal = unit_normal(mesh_.corners(triangle)), first = perpendicular(normal),
             second = cross(normal, first);
  std::vector<std::array<double, terms>> rows;
  Matrix gram = Matrix::Zero(terms, terms);
  for (const int t : triangles) {
    const Corners corners = mesh_.corners(t);
    const Vec3 offset = (centroid(corners) - point) / radius;
    const double x = dot(offset, first), y = dot(offset, second);
    const std::array<double, terms> powers{1, x, y, x * x, x * y, y * y};
    const double weight = area(corners) * std::pow(1 - dot(offset, offset), 2);
    rows.push_back(powers);
    for (int i = 0; i < terms; ++i) {
      rows.back()[i] *= weight;
      for (int j = 0; j < terms; ++j) gram(i, j) += rows.back()[i] * powers[j];
    }
  }
  // A narrow patch does not determine all terms.
  for (int i = 1; i < terms; ++i) gram(i, i) += 1e-8 * gram(0, 0);
  const Matrix inverted = inverse(gram);
  std::vector<std::pair<int, double>> found;
  for (std::size_t n = 0; n < rows.size(); ++n)
    found.emplace_back(triangles[n], row_times(inverted, 0, rows[n]));
  return found;
}

}  // namespace fieldline
