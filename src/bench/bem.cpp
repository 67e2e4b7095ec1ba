// Benchmarks of boundary elements: dense assembly on the unit sphere, compressed set-up, and their products.

#include <random>

#include "bench/bench.hpp"
#include "device/ceilings.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/bem/compressed.hpp"
#include "fieldline/geometry/shapes.hpp"

namespace fieldline {
namespace {

struct Assembly {
  std::string name;
  bem::Operator op;
  bem::Basis basis;
};

std::vector<Assembly> assemblies() {
  const auto helmholtz = bem::Equation::helmholtz(2.5);
  return {{"bem-laplace-single-layer", single_layer(bem::Equation::laplace()), bem::Basis::constant},
          {"bem-helmholtz-single-layer", single_layer(helmholtz), bem::Basis::linear},
          {"bem-helmholtz-hypersingular", hypersingular(helmholtz), bem::Basis::linear},
          {"bem-burton-miller", {helmholtz, 0, -1, 0, Complex(0, 0.4)}, bem::Basis::linear}};
}

double relative_distance(const bem::Vector& values, const bem::Vector& reference) {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    error += std::norm(values[i] - reference[i]);
    size += std::norm(reference[i]);
  }
  return std::sqrt(error / size);
}

/// A smooth one, and then random signs.
std::vector<bem::Vector> trial_vectors(const bem::Space& space, int count) {
  std::vector<bem::Vector> vectors(count);
  std::mt19937 random(1);
  for (const Vec3& p : space.positions()) {
    vectors[0].emplace_back(2 - p.y + p.x * p.x + p.z);
    for (std::size_t k = 1; k < vectors.size(); ++k) vectors[k].emplace_back(random() % 2 == 0 ? 1 : -1);
  }
  return vectors;
}

std::shared_ptr<const SurfaceMesh> sphere_for(const Bench& bench, int on_gpu, int on_cpu) {
  const int given = bench.sizes.triangles;
  const int triangles = given > 0 ? given : bench.device.info().is_gpu ? on_gpu : on_cpu;
  return std::make_shared<const SurfaceMesh>(octahedral_sphere(std::ilogb(triangles / 8) / 2));
}

Precision finest_precision(const Device& device) {
  return device.info().has_double ? Precision::float64 : Precision::float32;
}

/// Against the operator in double precision at a thousandth of the tolerance. The square of the product with
/// random signs has the square of the Frobenius norm as its mean.
Json measure_errors(const bem::DenseMatrix& matrix, const Assembly& benchmark, const bem::Space& space) {
  const std::vector<bem::Vector> vectors = trial_vectors(space, 9);
  const Device& device = matrix.device();
  const bem::Options fine{bem::Options().tolerance / 1000, finest_precision(device)};
  const auto references =
      apply_in_pieces(device, benchmark.op, space, space, vectors, matrix.shape().bytes() / 8, fine);
  bem::Vector products, joined;
  for (std::size_t k = 1; k < vectors.size(); ++k) {
    std::ranges::copy(matrix.apply(vectors[k]), std::back_inserter(products));
    std::ranges::copy(references[k], std::back_inserter(joined));
  }
  return {{"frobenius_error", relative_distance(products, joined)},
          {"smooth_error", relative_distance(matrix.apply(vectors[0]), references[0])}};
}

Json measure_dense(const Bench& bench, const Assembly& benchmark) {
  const Device& device = bench.device;
  const int repeats = bench.sizes.repeats;
  const auto mesh = sphere_for(bench, 32768, 8192);
  const Stopwatch watch;
  const bem::Space space(mesh, benchmark.basis);
  const double space_seconds = watch.seconds();
  std::optional<bem::DenseMatrix> matrix;
  bem::AssemblyReport report;
  const double seconds = median_seconds(
      device, repeats,
      [&] { matrix = assemble(device, benchmark.op, space, space, {.precision = bench.precision}, &report); },
      [&] {
        matrix.reset();
        report = {};
      });
  const bem::Vector ones(space.size(), 1);
  const double product_seconds = median_seconds(device, repeats, [&] { (void)matrix->apply(ones); });
  const auto bytes = static_cast<double>(matrix->shape().bytes());
  Json row{{"triangles", mesh->triangle_count()},
           {"unknowns", space.size()},
           {"matrix_bytes", bytes},
           {"space_seconds", space_seconds},
           {"seconds", seconds},
           {"pairs_per_second", std::pow(mesh->triangle_count(), 2) / seconds},
           {"far_points", report.far_points},
           {"near_pairs", report.near_pairs},
           {"product_seconds", product_seconds},
           {"product_bytes_per_second", bytes / product_seconds}};
  row.update(measure_errors(*matrix, benchmark, space));
  return row;
}

/// The errors are those of a few hundred rows of the product, against dense rows at a hundredth of the
/// tolerance.
Json measure_compressed(const Bench& bench, const bem::Operator& op) {
  const Device& device = bench.device;
  const int repeats = bench.sizes.repeats;
  const auto mesh = sphere_for(bench, 524288, 32768);
  const bem::Space space(mesh, bem::Basis::constant);
  std::optional<bem::CompressedMatrix> matrix;
  bem::AssemblyReport report;
  const double seconds = median_seconds(
      device, repeats,
      [&] {
        matrix = assemble_compressed(device, op, space, space, {.precision = bench.precision}, &report);
      },
      [&] {
        matrix.reset();
        report = {};
      });
  const std::vector<bem::Vector> vectors = trial_vectors(space, 4);
  const double product_seconds = median_seconds(device, repeats, [&] { (void)matrix->apply(vectors[0]); });
  const double batch_seconds = median_seconds(device, repeats, [&] { (void)matrix->apply_to_each(vectors); });

  std::vector<int> rows;
  std::ranges::sample(all_triangles(*mesh), std::back_inserter(rows), 256, std::mt19937(1));
  const auto references =
      apply_in_pieces(device, op, bem::Space(mesh, bem::Basis::constant, {rows}), space, vectors, 1 << 28,
                      {bem::Options().tolerance / 100, finest_precision(device)});
  const auto error = [&](int v) {
    const bem::Vector product = matrix->apply(vectors[v]);
    bem::Vector sampled(rows.size());
    std::ranges::transform(rows, sampled.begin(), [&](int row) { return product[row]; });
    return relative_distance(sampled, references[v]);
  };
  const auto bytes = static_cast<double>(matrix->bytes());
  return {{"triangles", mesh->triangle_count()},
          {"unknowns", space.size()},
          {"matrix_bytes", bytes},
          {"seconds", seconds},
          {"pairs_per_second", std::pow(mesh->triangle_count(), 2) / seconds},
          {"far_points", report.far_points},
          {"product_seconds", product_seconds},
          {"four_products_seconds", batch_seconds},
          {"product_bytes_per_second", bytes / product_seconds},
          {"frobenius_error", error(1)},
          {"smooth_error", error(0)}};
}

}  // namespace

BenchmarkFamily bem_benchmarks() {
  BenchmarkFamily family{Precision::float64,
                         {{"triangles", "triangles", 1, "{:10.0f}"},
                          {"assembly/ms", "seconds", 1e3, "{:12.1f}"},
                          {"G pairs/s", "pairs_per_second", 1e-9, "{:12.3g}"},
                          {"Frobenius", "frobenius_error", 1, "{:11.1e}"},
                          {"smooth", "smooth_error", 1, "{:11.1e}"},
                          {"product/ms", "product_seconds", 1e3, "{:12.2f}"},
                          {"product GB/s", "product_bytes_per_second", 1e-9, "{:14.1f}"}},
                         {}};
  for (const Assembly& assembly : assemblies())
    family.benchmarks.push_back(
        {assembly.name, [=](const Bench& bench) { return measure_dense(bench, assembly); }});
  for (const auto& [name, equation] : {std::pair{"bem-compressed-laplace", bem::Equation::laplace()},
                                       {"bem-compressed-helmholtz", bem::Equation::helmholtz(20)}})
    family.benchmarks.push_back(
        {name, [op = single_layer(equation)](const Bench& bench) { return measure_compressed(bench, op); }});
  return family;
}

}  // namespace fieldline
