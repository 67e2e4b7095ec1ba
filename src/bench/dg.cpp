// Benchmarks of the discontinuous Galerkin method: a mode of a metal cube.

#include <random>

#include "bench/bench.hpp"
#include "device/ceilings.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/dg/solver.hpp"
#include "fieldline/dg/stability.hpp"
#include "geometry/volume/box_volume.hpp"

namespace fieldline {
namespace {

using namespace dg;

constexpr int stages = 5;
/// Each stage reads and writes the fields; four of the five read the residual, and four write it.
constexpr double numbers_per_update = 3.6;

/// The unit cube. Its vertices are shaken and renumbered, so that shapes and orientations vary as in a real
/// mesh.
VolumeMesh irregular_cube(double tetrahedra) {
  const double cells = std::ceil(std::cbrt(tetrahedra / 6));
  const VolumeMesh regular = mesh_box_volume(grid_planes({{0, 0, 0}, {1, 1, 1}}, std::sqrt(3.0) / cells));
  std::mt19937 random(1);
  std::vector<int> numbers = indices(count_of(regular.vertices));
  std::ranges::shuffle(numbers, random);
  VolumeMesh mesh{regular.vertices, regular.tetrahedra};
  for (int vertex = 0; vertex < count_of(numbers); ++vertex)
    for (int axis = 0; axis < 3; ++axis) {
      const double place = regular.vertices[vertex][axis],
                   shift = std::uniform_real_distribution(-0.1, 0.1)(random);
      mesh.vertices[numbers[vertex]][axis] = place + (place > 0 && place < 1 ? shift / cells : 0);
    }
  for (Tetrahedron& corners : mesh.tetrahedra) {
    for (int& corner : corners) corner = numbers[corner];
    std::ranges::sort(corners);
  }
  connect(mesh);
  return mesh;
}

Json measure_steps(const Bench& bench, int order) {
  const bool is_gpu = bench.device.info().is_gpu;
  const int per_element = 6 * tetrahedron_basis_size(order), steps = is_gpu ? 10 : 2;
  const int given = bench.sizes.tetrahedra;
  VolumeMesh mesh = irregular_cube(given > 0 ? given : (is_gpu ? 6e7 : 1.2e7) / per_element);
  const double elements = mesh.element_count(), unknowns = elements * per_element;

  const Stopwatch watch;
  const auto model = std::make_shared<const Model>(std::make_shared<VolumeQuery>(std::move(mesh)));
  const Scheme scheme{order, bench.precision};
  Solver solver(bench.device, model, scheme, stable_step(model, scheme).seconds);
  solver.set_fields([](Vec3 at) { return Fields{{0, 0, std::sin(pi * at.x) * std::sin(pi * at.y)}, {}}; });
  const double setup = watch.seconds();

  const double seconds = median_seconds(bench.device, bench.sizes.repeats, [&] { solver.advance(steps); });
  const Energy energy = solver.energy();
  const double exact = std::pow(std::sin(std::numbers::sqrt2 * pi * speed_of_light * solver.time()), 2);
  if (!(std::abs(energy.magnetic / energy.total() / exact - 1) < 0.1))
    throw RunError("the benchmark's magnetic fraction of the energy is {}, not {}",
                   energy.magnetic / energy.total(), exact);
  const double rate = unknowns * stages * steps / seconds,
               number = static_cast<double>(size_of(bench.precision));
  return {{"tetrahedra", elements},
          {"unknowns", unknowns},
          {"setup_seconds", setup},
          {"updates_per_second", rate},
          {"share_of_copy_bandwidth", rate * numbers_per_update * number / bench.copy_bytes_per_second},
          {"copies_of_fields",
           sum_of_ranks(bench.device, static_cast<double>(solver.device_bytes())) / (unknowns * number)},
          {"halo_bytes_per_step", most_of_ranks(bench, solver.halo_bytes())}};
}

}  // namespace

BenchmarkFamily dg_benchmarks() {
  BenchmarkFamily family{Precision::float64,
                         {{"tetrahedra", "tetrahedra", 1, "{:12.0f}"},
                          {"G updates/s", "updates_per_second", 1e-9, "{:13.3f}"},
                          {"% of copy", "share_of_copy_bandwidth", 100, "{:11.1f}"},
                          {"copies", "copies_of_fields", 1, "{:8.2f}"},
                          {"set-up s", "setup_seconds", 1, "{:10.2f}"}},
                         {},
                         true};
  for (int order = 1; order <= 6; ++order)
    family.benchmarks.push_back(
        {fmt::format("dg-order-{}", order), [=](const Bench& bench) { return measure_steps(bench, order); }});
  return family;
}

}  // namespace fieldline
