// `bench`: dense assembly on the unit sphere, and the product with its matrix.

#include <random>

#include "cli/commands.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/bem/operator.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/ceilings.hpp"
#include "fieldline/geometry/shapes.hpp"

namespace fieldline::cli {
namespace {

struct Benchmark {
  std::string name;
  bem::Operator op;
  bem::Basis basis;
};

std::vector<Benchmark> benchmarks() {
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

/// Against the operator in double precision at a thousandth of the tolerance. The square of the product with
/// random signs has the square of the Frobenius norm as its mean.
Json measure_errors(const bem::DenseMatrix& matrix, const Benchmark& benchmark, const bem::Space& space) {
  std::vector<bem::Vector> vectors(9);
  std::mt19937 random(1);
  for (const Vec3& p : space.positions()) {
    vectors[0].emplace_back(2 - p.y + p.x * p.x + p.z);
    for (std::size_t k = 1; k < vectors.size(); ++k) vectors[k].emplace_back(random() % 2 == 0 ? 1 : -1);
  }
  const Device& device = matrix.device();
  const bem::Options fine{bem::Options().tolerance / 1000,
                          device.info().has_double ? Precision::float64 : Precision::float32};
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

Json measure(const Device& device, const Benchmark& benchmark, const std::shared_ptr<const SurfaceMesh>& mesh,
             Precision precision, int repeats) {
  const Stopwatch watch;
  const bem::Space space(mesh, benchmark.basis);
  const double space_seconds = watch.seconds();
  std::optional<bem::DenseMatrix> matrix;
  bem::AssemblyReport report;
  const double seconds = median_seconds(
      device, repeats,
      [&] { matrix = assemble(device, benchmark.op, space, space, {.precision = precision}, &report); },
      [&] { matrix.reset(), report = {}; });
  const bem::Vector ones(space.size(), 1);
  const double product_seconds = median_seconds(device, repeats, [&] { (void)matrix->apply(ones); });
  const auto bytes = static_cast<double>(matrix->shape().bytes());
  Json row{{"name", benchmark.name},
           {"triangles", mesh->triangle_count()},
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

}  // namespace

Status bench(const Arguments& arguments) {
  std::vector<Benchmark> chosen = benchmarks();
  std::vector<std::string> names;
  std::ranges::transform(chosen, std::back_inserter(names), &Benchmark::name);
  std::erase_if(chosen,
                [&](const Benchmark& benchmark) { return !benchmark.name.starts_with(arguments.name); });
  if (chosen.empty())
    throw InputError("there is no benchmark '{}'; there are {}", arguments.name, join(names));

  const Device device = Device::open(arguments.device);
  const Precision precision = arguments.precision == "single" ? Precision::float32 : Precision::float64;
  const int triangles = arguments.triangles > 0 ? arguments.triangles : device.info().is_gpu ? 32768 : 8192;
  const auto mesh = std::make_shared<const SurfaceMesh>(octahedral_sphere(std::ilogb(triangles / 8) / 2));
  const double bandwidth = measure_copy_bandwidth(device),
               multiply_adds = measure_multiply_add_rate(device, precision);
  Json all{{"device",
            {{"backend", device.info().backend}, {"name", device.info().name}, {"threads", thread_count()}}},
           {"precision", name_of(precision)},
           {"ceilings", {{"copy_bytes_per_second", bandwidth}, {"multiply_adds_per_second", multiply_adds}}}};
  if (!arguments.as_json)
    fmt::print(
        "{}, {} precision: copy {:.1f} GB/s, {:.1f} G "
        "multiply-adds/s\n{:30}{:>10}{:>12}{:>12}{:>11}{:>11}{:>14}\n",
        device.info().name, name_of(precision), bandwidth / 1e9, multiply_adds / 1e9, "", "triangles",
        "assembly/ms", "G pairs/s", "Frobenius", "smooth", "product GB/s");
  for (const Benchmark& benchmark : chosen) {
    const Json row =
        all["benchmarks"].emplace_back(measure(device, benchmark, mesh, precision, arguments.repeats));
    const auto number = [&](const char* key) { return row[key].get<double>(); };
    if (!arguments.as_json)
      fmt::print("{:30}{:10}{:12.1f}{:12.3g}{:11.1e}{:11.1e}{:14.1f}\n", benchmark.name, triangles,
                 1e3 * number("seconds"), number("pairs_per_second") / 1e9, number("frobenius_error"),
                 number("smooth_error"), number("product_bytes_per_second") / 1e9);
  }
  if (arguments.as_json) fmt::print("{}\n", all.dump(1));
  return done;
}

}  // namespace fieldline::cli
