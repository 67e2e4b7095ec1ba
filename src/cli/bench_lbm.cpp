// Benchmarks of the lattice Boltzmann method on D3Q19: a lid-driven cavity, and a pack of spheres.

#include <random>

#include "cli/bench.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/ceilings.hpp"
#include "fieldline/lbm/solver.hpp"

namespace fieldline::cli {
namespace {

using namespace lbm;

constexpr double lid_speed = 0.05;

Solver make_cavity(const Device& device, int side, const Scheme& scheme, const Relaxation& relaxation) {
  DomainBuilder builder(VelocitySet(19), {{{side, side, side}}, true});
  const int lid = builder.add_patch(Condition::wall);
  builder.set_face(5, lid);
  const auto domain = std::make_shared<const Domain>(std::move(builder).finish());
  Solver solver(device, domain, scheme, relaxation);
  std::vector<double> values;
  for (const Crossing& crossing : domain->crossings)
    values.push_back(-lid_speed * domain->velocities[crossing.direction][0]);
  solver.set_patch_values(lid, values);
  std::vector<double> sines(2 * side + 1);
  for (int n = 0; n < count_of(sines); ++n) sines[n] = std::sin(pi * (n + 0.5) / side);
  solver.set_cells([&](const Index3& cell) {
    const auto wave = [&](int axis) { return sines[2 * cell[axis]]; };
    const auto bump = [&](int axis) { return sines[cell[axis]] * sines[cell[axis]]; };
    return CellState{0, lid_speed / 2 * bump(1) * Vec3{-bump(0) * wave(2), 0, wave(0) * bump(2)}};
  });
  return solver;
}

/// Overlapping grains of a sandstone's size in a scan, which leave a fifth of the volume.
Solver make_pack(const Device& device, int side, const Scheme& scheme) {
  const int radius = std::min(14, side / 4);
  Voxels pores({.size = {side, side, side}, .is_periodic = {true, true, true}}, true);
  std::mt19937 random(1);
  for (std::int64_t open = pores.grid.cell_count(); 5 * open > pores.grid.cell_count();) {
    const Index3 center = pores.grid.cell_at(static_cast<std::int64_t>(random() % pores.open.size()));
    const VoxelGrid box{{2 * radius, 2 * radius, 2 * radius}};
    for (std::int64_t n = 0; n < box.cell_count(); ++n)
      if (const Index3 offset = box.cell_at(n) - Index3{radius, radius, radius};
          norm(vector_of(offset)) < radius)
        open -=
            std::exchange(pores.open[pores.grid.index_of(pores.grid.wrapped(center + offset).value())], 0);
  }
  Solver solver(device,
                std::make_shared<const Domain>(Domain{VelocitySet(19), std::move(pores), {}, {}, true}),
                scheme, {});
  solver.set_force({1e-6, 0, 0});
  return solver;
}

Json measure(const Bench& bench, Solver solver, Storage storage) {
  const int steps = bench.device.info().is_gpu ? 96 : 12;
  const double seconds =
      median_seconds(bench.device, bench.arguments.repeats, [&] { solver.advance(steps); });
  const auto cells = static_cast<double>(solver.fluid_cells());
  const double rate = cells * steps / seconds, speed = solver.totals().speed / cells;
  if (!(speed > 0 && speed < 2 * lid_speed))
    throw RunError("the benchmark's mean speed is {}, which is wrong", speed);
  return {{"fluid_cells", cells},
          {"addressing", addressing_names[static_cast<int>(solver.addressing())]},
          {"steps", steps},
          {"seconds", seconds},
          {"updates_per_second", rate},
          {"share_of_copy_bandwidth", rate * 2 * 19 * bytes_of(storage) / bench.copy_bytes_per_second},
          {"bytes_per_cell", static_cast<double>(solver.device_bytes()) / cells},
          {"mean_speed", speed}};
}

Storage storage_for(const Bench& bench) {
  return bench.precision == Precision::float64 ? Storage::float64 : Storage::float32;
}

}  // namespace

BenchmarkFamily lbm_benchmarks() {
  const auto cavity = [](const Relaxation& relaxation, std::optional<Storage> fixed = std::nullopt) {
    return [=](const Bench& bench) {
      const Storage storage = fixed.value_or(storage_for(bench));
      return measure(bench, make_cavity(bench.device, bench.arguments.cells, {storage}, relaxation), storage);
    };
  };
  const auto pack = [](const Bench& bench) {
    return measure(bench, make_pack(bench.device, bench.arguments.cells, {storage_for(bench)}),
                   storage_for(bench));
  };
  return {Precision::float32,
          {{"fluid cells", "fluid_cells", 1, "{:12.0f}"},
           {"M updates/s", "updates_per_second", 1e-6, "{:13.0f}"},
           {"% of copy", "share_of_copy_bandwidth", 100, "{:11.1f}"},
           {"bytes/cell", "bytes_per_cell", 1, "{:12.1f}"}},
          {{"lbm-cavity", cavity({0.05})},
           {"lbm-half-storage", cavity({0.05}, Storage::float16)},
           {"lbm-turbulent", cavity({.viscosity = 1e-4, .collision = Collision::mrt, .smagorinsky = 0.12})},
           {"lbm-entropic", cavity({.viscosity = 0.005, .collision = Collision::entropic})},
           {"lbm-porous", pack}}};
}

}  // namespace fieldline::cli
