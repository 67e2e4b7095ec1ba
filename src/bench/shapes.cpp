// Benchmarks of k-means and of shape models.

#include "fieldline/geometry/shapes.hpp"
#include "bench/bench.hpp"
#include "device/ceilings.hpp"
#include "fieldline/shape_model/kmeans.hpp"
#include "fieldline/shape_model/model.hpp"

namespace fieldline {
namespace {

/// From points on the host to labels there, in 20 iterations.
Json measure_kmeans(const Bench& bench, int dimensions, int clusters) {
  const int count = bench.sizes.items > 0 ? bench.sizes.items : 1000000;
  std::vector<double> points(std::size_t{1} * count * dimensions);
  for (std::size_t n = 0; n < points.size(); ++n)
    points[n] = std::sin(1e-3 * static_cast<double>(n * n % 1000003));
  Clustering found;
  const double seconds = median_seconds(bench.device, bench.sizes.repeats, [&] {
    found = kmeans(bench.device, points, dimensions,
                   std::span(points).first(std::size_t{1} * clusters * dimensions), {20, 0, bench.precision});
  });
  return {
      {"points", count}, {"seconds", seconds}, {"iterations", found.iterations}, {"inertia", found.inertia}};
}

/// From the mesh of a unit sphere to 30 modes.
Json measure_model(const Bench& bench, shape_model::Correlation::Kind kind, bool is_local_scaling) {
  const int count = bench.sizes.items > 0 ? bench.sizes.items : 100000;
  shape_model::Process process{mesh_shape(Sphere(), 4.15 / std::sqrt(count)), {}, {}, 30};
  const std::vector<Vec3>& vertices = process.reference.vertices;
  process.mean.resize(vertices.size());
  process.terms.push_back({std::vector(vertices.size(), 0.01), {{kind, 0.8, 3}}});
  if (is_local_scaling) process.terms[0] = process.terms[0] * shape_model::scaling_term(vertices, {}, 1);
  double captured = 0;
  const double seconds = median_seconds(bench.device, bench.sizes.repeats, [&] {
    captured = shape_model::build(bench.device, process).captured();
  });
  return {{"points", vertices.size()}, {"seconds", seconds}, {"captured", captured}};
}

}  // namespace

BenchmarkFamily shape_benchmarks() {
  using enum shape_model::Correlation::Kind;
  return {Precision::float64,
          {{"points", "points", 1, "{:12.0f}"}, {"seconds", "seconds", 1, "{:10.4f}"}},
          {{"kmeans-3d", [](const Bench& bench) { return measure_kmeans(bench, 3, 500); }},
           {"kmeans-32d", [](const Bench& bench) { return measure_kmeans(bench, 32, 100); }},
           {"shape-gaussian", [](const Bench& bench) { return measure_model(bench, gaussian, false); }},
           {"shape-b-spline", [](const Bench& bench) { return measure_model(bench, b_spline, false); }},
           {"shape-product", [](const Bench& bench) { return measure_model(bench, gaussian, true); }}}};
}

}  // namespace fieldline
