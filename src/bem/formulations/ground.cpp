#include "fieldline/bem/ground.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::bem {

Warnings Ground::settle(SurfaceMesh& mesh) {
  Warnings warnings;
  if (!(std::abs(norm(normal) - 1) < 1e-9)) throw InputError("the ground's normal must have unit length");
  const double diagonal = bounding_box(mesh.vertices).diagonal();
  const double reach = tolerance.emplace(std::max(tolerance.value_or(1e-4 * diagonal), 1e-9 * diagonal));
  const SurfaceMesh given{mesh.vertices, mesh.triangles};
  double largest_shift = 0;
  for (Vec3& vertex : mesh.vertices) {
    const double height = height_of(vertex);
    if (height < -reach)
      throw InputError(
          "the surface reaches {:.3g} m below the ground, at {}; translate it, cut it at the ground, or "
          "check ground.normal",
          -height, format_point(vertex));
    if (height > reach) continue;
    vertex = vertex - height * normal;
    largest_shift = std::max(largest_shift, std::abs(height));
  }
  if (largest_shift > 2e-6 * diagonal)  // more than six digits round
    warnings.add(
        "Vertices within {:.2g} m of the ground were moved into it. If that gap is real, lower "
        "ground.tolerance.",
        reach);
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    if (area(mesh.corners(t)) < area(given.corners(t)) / 10)
      throw InputError(
          "the triangle at {} is too small for the ground's tolerance of {:.2g} m; lower ground.tolerance",
          format_point(centroid(given.corners(t))), reach);
  }
  return warnings;
}

std::vector<int> Ground::add_images(SurfaceMesh& mesh) const {
  std::vector<int> images = indices(count_of(mesh.vertices));
  for (int& image : images)
    if (const Vec3 vertex = mesh.vertices[image]; !holds(vertex)) {
      image = count_of(mesh.vertices);
      mesh.vertices.push_back(image_of(vertex));
    }
  std::vector<int> originals =
      indices_where(mesh.triangle_count(), [&](int t) { return !holds(mesh.corners(t)); });
  for (const int t : originals) {
    const auto [a, b, c] = mesh.triangles[t];
    mesh.triangles.push_back({images[a], images[c], images[b]});
  }
  return originals;
}

}  // namespace fieldline::bem
