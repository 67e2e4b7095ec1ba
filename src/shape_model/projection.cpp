#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/shape_model/model.hpp"
#include "shape_model/dense.hpp"
#include "shape_model/random.hpp"

namespace fieldline::shape_model {
namespace {

constexpr int fitted_points = 10000, most_fit_steps = 60;

/// Evenly by area, as the triangles of a scan or a drawing may have any size.
std::vector<Vec3> scatter_points(const SurfaceMesh& surface) {
  Random random(0);
  std::vector<Vec3> points;
  const double density = fitted_points / area(surface);
  double due = 0.5;
  for (int t = 0; t < surface.triangle_count(); ++t) {
    due += density * area(surface.corners(t));
    while (count_of(points) + 1 <= due) {
      const double root = std::sqrt(random.uniform()), along = random.uniform();
      points.push_back(point_at(surface.corners(t), {1 - root, root * (1 - along), root * along}));
    }
  }
  return points;
}

/// Points well beyond nine tenths of them, and beyond what the model does, are of something else.
double farthest_to_fit(std::vector<double> distances, const ShapeModel& model) {
  const auto usual = distances.begin() + count_of(distances) * 9 / 10;
  std::nth_element(distances.begin(), usual, distances.end());
  return 3 * std::max(*usual, std::sqrt(std::ranges::max(model.vertex_variances())));
}

}  // namespace

Projection project(const ShapeModel& model, std::span<const Vec3> vertices) {
  if (vertices.size() != model.mean.size())
    throw InputError("the shape has {} vertices, but the model {}", vertices.size(), model.mean.size());
  std::vector<Vec3> from_mean(vertices.size());
  for (std::size_t n = 0; n < vertices.size(); ++n)
    from_mean[n] = vertices[n] - model.reference.vertices[n] - model.mean[n];
  Projection found{model.parts_along_modes(from_mean), std::vector<double>(vertices.size())};
  for (int mode = 0; mode < model.mode_count(); ++mode)
    found.coefficients[mode] /= std::sqrt(model.variances[mode]);
  const SurfaceMesh shape = displaced(model.reference, model.displacement(found.coefficients));
  std::ranges::transform(vertices, shape.vertices, found.distances.begin(),
                         [](Vec3 a, Vec3 b) { return distance(a, b); });
  return found;
}

// Gauss-Newton steps on the distances of the points from the planes of their nearest triangles. What remains
// of those counts as noise beside the coefficients' own unit variance, which holds the modes that only slide
// the surface. Neighbouring points share their errors, so all together count as ten for each mode.
Projection fit(const ShapeModel& model, const SurfaceMesh& surface) {
  const std::vector<Vec3> points = scatter_points(surface);
  const int count = count_of(points), modes = model.mode_count();
  const double least_error = 1e-9 * bounding_box(points).diagonal();
  Projection found{std::vector<double>(modes), std::vector<double>(count), false};
  for (int step = 0;; ++step) {
    const SurfaceMesh shape = displaced(model.reference, model.displacement(found.coefficients));
    const SurfaceInterpolation nearest(shape, points);
    std::ranges::transform(nearest.places, found.distances.begin(), &SurfaceInterpolation::Place::distance);
    const double farthest = farthest_to_fit(found.distances, model);
    double noise = least_error * least_error;
    for (const double each : found.distances) noise += each <= farthest ? each * each / count : 0;
    found.stray_fraction = static_cast<double>(std::ranges::count_if(
                               found.distances, [&](double each) { return each > farthest; })) /
                           count;
    if (found.has_converged || step == most_fit_steps) return found;

    // The last column has the distances.
    const Columns slopes(count, modes + 1), products(modes + 1, modes + 1);
    parallel_for(count, [&](int n) {
      const SurfaceInterpolation::Place& place = nearest.places[n];
      if (place.distance > farthest) return;
      const auto& [a, b, c] = place.corners;
      const Vec3 way = points[n] - place.of(shape.vertices);
      const Vec3 normal = place.distance > least_error
                              ? way / place.distance
                              : unit_normal({shape.vertices[a], shape.vertices[b], shape.vertices[c]});
      for (int mode = 0; mode < modes; ++mode)
        slopes.column(mode)[n] = std::sqrt(model.variances[mode]) * dot(normal, place.of(model.mode(mode)));
      slopes.column(modes)[n] = dot(normal, way);
    });
    multiply(slopes, slopes, products, Transposed::left);
    const double weight = std::min(1.0, 10.0 * modes / count) / noise;
    // The normal equations, with the prior's identity added, replace the products.
    const std::span<double> change = products.column(modes).first(modes);
    for (int row = 0; row < modes; ++row) {
      for (int column = 0; column <= modes; ++column) products.column(column)[row] *= weight;
      products.column(row)[row] += 1;
      change[row] -= found.coefficients[row];
    }
    solve_positive(products.some_rows(0, modes).first_columns(modes), change);
    double moved = 0;  // the mean square over the vertices
    for (int mode = 0; mode < modes; ++mode) {
      found.coefficients[mode] += change[mode];
      moved += model.variances[mode] * change[mode] * change[mode] / count_of(model.mean);
    }
    found.has_converged = moved < 1e-3 * noise + 1e-10 * model.total_variance / count_of(model.mean);
  }
}

}  // namespace fieldline::shape_model
