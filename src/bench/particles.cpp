// Benchmarks of the sort, the neighbour search and SPH.

#include <random>

#include "bench/bench.hpp"
#include "device/ceilings.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/sort.hpp"
#include "fieldline/particles/neighbors.hpp"
#include "fieldline/particles/solver.hpp"

namespace fieldline {
namespace {

template <class Key>
Json measure_sort(const Bench& bench) {
  const Device& device = bench.device;
  const int count = bench.sizes.items > 0 ? bench.sizes.items : device.info().is_gpu ? 1 << 26 : 1 << 24;
  std::mt19937_64 random(1);
  std::vector<Key> given(count);
  for (Key& key : given) key = static_cast<Key>(random());
  const Buffer<Key> shuffled = device.upload(given);
  Buffer<Key> keys = device.allocate<Key>(count);
  Buffer<int> values = device.zeros<int>(count);
  RadixSort<Key> sort(device, count);
  const auto shuffle = [&] {
    keys.memory().copy_from(shuffled.memory());
    device.finish();
  };
  const double seconds = median_seconds(
      device, bench.sizes.repeats, [&] { sort.sort(keys, values, count, 8 * sizeof(Key)); }, shuffle);
  if (!std::ranges::is_sorted(keys.download())) throw RunError("the benchmark's keys are not sorted");
  // A pass for each byte reads the keys twice, and the values once, and writes both.
  const double bytes = sizeof(Key) * (3.0 * sizeof(Key) + 8) * count;
  return {{"pairs", count},
          {"pairs_per_second", count / seconds},
          {"share_of_copy_bandwidth", bytes / seconds / bench.copy_bytes_per_second}};
}

/// From points on the host to pairs on the device.
Json measure_search(const Bench& bench) {
  const int count = bench.sizes.items > 0 ? bench.sizes.items : 1000000;
  std::mt19937_64 random(1);
  std::vector<Vec3> points(count);
  for (Vec3& point : points)
    for (int axis = 0; axis < 3; ++axis) point[axis] = std::uniform_real_distribution()(random);
  const double radius = std::cbrt(50 / (4 * pi / 3 * count));
  std::size_t pairs = 0;
  const double seconds = median_seconds(bench.device, bench.sizes.repeats, [&] {
    ParticleDomain domain(bench.device, radius, {}, bench.precision);
    domain.add("points", points);
    pairs = domain.sort_into_cells().pairs("points").first.size();
  });
  return {{"points", count}, {"pairs", pairs}, {"seconds", seconds}};
}

/// SPHERIC's second test, a dam that breaks upon a box, once the particles have left their lattice.
Json measure_dam_break(const Bench& bench, double ratio) {
  const Box water{{1.992, -0.5, 0}, {3.22, 0.5, 0.55}};
  const double wanted = bench.sizes.items > 0        ? bench.sizes.items
                        : bench.device.info().is_gpu ? 3.127e6
                                                     : 84425;
  const double spacing = std::cbrt(1.228 * 0.55 / wanted);
  sph::Basin basin(3, {{0, -0.5, 0}, {3.22, 0.5, 1}}, {}, spacing, 2 * ratio * spacing);
  basin.set_face(5, std::nullopt);
  basin.add_solid(mesh_shape(Box{{0.6635, -0.2015, 0}, {0.8245, 0.2015, 0.161}}, 1), 0);
  basin.add_fluid(mesh_shape(water, 2));
  const sph::Model model(std::move(basin), [](double) { return Vec3{0, 0, -9.81}; });
  sph::Solver solver(bench.device, model, {10 * expected_speed(model, 1), bench.precision});
  solver.advance_to(0.15);
  constexpr int steps = 20;
  const double seconds = median_seconds(bench.device, bench.sizes.repeats, [&] {
    for (int step = 0; step < steps; ++step) solver.step_towards(Bounds::infinity);
  });
  return {{"fluid_particles", solver.count()},
          {"wall_particles", model.walls->size()},
          {"steps_per_second", steps / seconds},
          {"seconds_per_simulated_second", seconds / steps / solver.stable_step()},
          {"bytes_per_fluid_particle",
           sum_of_ranks(bench.device, static_cast<double>(solver.device_bytes())) / solver.count()},
          {"halo_bytes_per_step", most_of_ranks(bench, solver.halo_bytes())}};
}

}  // namespace

std::vector<BenchmarkFamily> particle_benchmarks() {
  return {{Precision::float32,
           {{"pairs", "pairs", 1, "{:12.0f}"},
            {"G pairs/s", "pairs_per_second", 1e-9, "{:12.3f}"},
            {"% of copy", "share_of_copy_bandwidth", 100, "{:11.1f}"}},
           {{"sort-32", measure_sort<std::uint32_t>}, {"sort-64", measure_sort<std::uint64_t>}}},
          {Precision::float64,
           {{"points", "points", 1, "{:12.0f}"},
            {"pairs", "pairs", 1, "{:12.0f}"},
            {"seconds", "seconds", 1, "{:10.4f}"}},
           {{"neighbor-pairs", measure_search}}},
          {Precision::float32,
           {{"fluid", "fluid_particles", 1, "{:10.0f}"},
            {"wall", "wall_particles", 1, "{:10.0f}"},
            {"steps/s", "steps_per_second", 1, "{:10.1f}"},
            {"s per simulated s", "seconds_per_simulated_second", 1, "{:19.1f}"},
            {"bytes", "bytes_per_fluid_particle", 1, "{:8.0f}"}},
           {{"sph-ratio-1.3", [](const Bench& bench) { return measure_dam_break(bench, 1.3); }},
            {"sph-ratio-1.5", [](const Bench& bench) { return measure_dam_break(bench, 1.5); }},
            {"sph-ratio-2", [](const Bench& bench) { return measure_dam_break(bench, 2); }}},
           true}};
}

}  // namespace fieldline
