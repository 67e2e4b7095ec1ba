// Two phases in lattice units.

#include "fieldline/lbm/phase_solver.hpp"

#include "fieldline/geometry/shapes.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "lbm/multiphase/phase_programs.hpp"
#include "lbm/multiphase/wetted_walls.hpp"
#include "lbm/multiphase/wetting.hpp"
#include "support.hpp"

namespace fieldline::lbm {
namespace {

FIELDLINE_DEVICE_SUITE(Phases);

using enum PhaseModel;

Mixture mixture_of(PhaseModel model) {
  static std::map<PhaseModel, Mixture> made;
  if (made.contains(model)) return made[model];
  Mixture mixture{.model = model,
                  .viscosities = {0.06, 0.2},
                  .least_bulk_time = 1,
                  .forcing = model == shan_chen ? PhaseForcing::exact_difference : PhaseForcing::guo,
                  .interaction = has_interaction(model) ? usual_interaction(model) : 0,
                  .coexistence = free_energy_coexistence(0.02, 3.5),
                  .contrast = {0, -2e-5, 0}};
  if (has_interaction(model)) mixture.coexistence = find_coexistence(mixture, true);
  if (model == phase_field) {
    mixture.coexistence = phase_field_coexistence(0.002, 3);
    mixture.mobility = 0.08;
    mixture.densities = {0.05, 1};
  }
  return made[model] = mixture;
}

/// Interfaces meet every kind of link: an inlet, an outflow, slip, a moving wall, and a sphere that they wet.
PhaseSolver make_channel(const Device& device, PhaseModel model, int q, const Scheme& scheme) {
  const bool is_planar = q == 9;
  const VoxelGrid grid{
      {53, 18, is_planar ? 1 : 8}, 1, {0, 0, is_planar ? -0.5 : -2}, {false, false, !is_planar}};
  DomainBuilder builder(VelocitySet(q), {grid, true});
  for (int face = 0; const Condition condition :
                     {Condition::velocity, Condition::outflow, Condition::slip, Condition::wall})
    builder.set_face(face++, builder.add_patch(condition));
  builder.add_obstacle(mesh_shape(Sphere{{9.3, 8.1, 0}, 3.2}, 2), builder.add_patch(Condition::wall));
  const Domain surfaces = std::move(builder).finish();
  const auto domain = std::make_shared<const Domain>(
      with_staircase_walls(surfaces, {false, false, false, false, true, false}));
  PhaseSolver solver(device, domain, scheme, mixture_of(model));
  solver.fluid().set_force({1e-5, 0, 0});
  solver.set_wetting(surfaces, std::array{0.0, 0.0, 0.0, 0.0, -0.3, 0.5});
  solver.set_entering_phase(1, 1);
  solver.set_cells([](const Index3& cell) {
    const double wave =
        std::sin(0.2 * cell[0] + 1) + std::cos(0.25 * cell[1]) + 0.3 * std::sin(pi * cell[2] / 4);
    return PhaseSolver::Start{std::tanh(2 * wave), {0.01, 0, 0}};
  });
  for (const int patch : {1, 4}) {
    std::vector<double> values;
    for (const Crossing& crossing : domain->crossings)
      if (crossing.patch == patch) values.push_back(-0.01 * domain->velocities[crossing.direction][0]);
    solver.fluid().set_patch_values(patch, values);
  }
  return solver;
}

double largest_difference(const PhaseSolver& a, const PhaseSolver& b) {
  const int rows = a.fluid().domain().grid().row_count();
  const std::vector<PhaseState> first = a.read_rows(0, rows), second = b.read_rows(0, rows);
  double most = 0;
  for (std::size_t n = 0; n < first.size(); ++n) {
    const double difference = distance(first[n].velocity, second[n].velocity) +
                              std::abs(first[n].pressure - second[n].pressure) +
                              std::abs(first[n].indicator - second[n].indicator);
    if (!(difference <= most)) most = difference;
    if (std::isnan(difference)) break;
  }
  return most;
}

PhaseSolver run_channel(const Device& device, PhaseModel model, int q, const Scheme& scheme) {
  PhaseSolver solver = make_channel(device, model, q, scheme);
  solver.advance(3);
  solver.advance(14);
  return solver;
}

TEST_P(Phases, AgreeWithTheCpuAndKeepEachLatticeInBalance) {
  for (const auto& [model, q, scheme, tolerance] :
       {std::tuple{free_energy, 19, Scheme{Storage::float32, Streaming::in_place, Addressing::dense}, 3e-6},
        {shan_chen, 9, {Storage::float64, Streaming::two_lattices, Addressing::indirect}, 1e-13},
        {liquid_vapour, 9, {Storage::float64, Streaming::in_place, Addressing::indirect}, 1e-13},
        {phase_field, 19, {Storage::float64, Streaming::in_place, Addressing::dense}, 1e-10},
        {phase_field, 9, {Storage::float64, Streaming::two_lattices, Addressing::indirect}, 1e-10}}) {
    const PhaseTotals before = make_channel(device(), model, q, scheme).totals();
    const PhaseSolver solver = run_channel(device(), model, q, scheme);
    const PhaseSolver plain = run_channel(Device::open("cpu"), model, q,
                                          {scheme.storage, Streaming::two_lattices, Addressing::dense});
    EXPECT_LT(largest_difference(solver, plain), tolerance);
    const PhaseTotals after = solver.totals();
    EXPECT_NEAR(after.phases[1].volume, plain.totals().phases[1].volume, 1e4 * tolerance);
    double mass = 0, order = 0;
    for (const int patch : {1, 2}) {
      const PhaseFlux passed = solver.flux_meter(patch)();
      mass += passed.mass;
      order += passed.order_parameter;
    }
    EXPECT_GT(solver.flux_meter(1)().volumes[1], 2);
    EXPECT_EQ(solver.flux_meter(1)().volumes[0], 0);
    EXPECT_NEAR(after.fluid.density - before.fluid.density, mass, 100 * tolerance);
    if (model == liquid_vapour) continue;
    // The traces of a phase field outside its band are not compressed with their cells.
    EXPECT_NEAR(after.order_parameter - before.order_parameter, order,
                model == phase_field ? 1e-4 : 100 * tolerance);
  }
}

TEST(CpuPhases, MergedStagesStreamingPatternsAndAddressingModesAgree) {
  const Device cpu = Device::open("cpu");
  for (const PhaseModel model : {free_energy, shan_chen, liquid_vapour, phase_field})
    for (const int q : {9, 19})
      for (const Storage storage : {Storage::float32, Storage::float64}) {
        const PhaseSolver plain =
            run_channel(cpu, model, q, {storage, Streaming::two_lattices, Addressing::dense});
        for (const auto& [streaming, addressing] : {std::pair{Streaming::in_place, Addressing::dense},
                                                    {Streaming::in_place, Addressing::indirect},
                                                    {Streaming::two_lattices, Addressing::indirect}})
          EXPECT_LT(largest_difference(run_channel(cpu, model, q, {storage, streaming, addressing}), plain),
                    addressing == Addressing::dense ? 1e-300
                    : storage == Storage::float32   ? 3e-6
                                                    : 1e-13)
              << static_cast<int>(model) << ' ' << q << ' ' << static_cast<int>(storage);
      }
}

TEST_P(Phases, ARestoredStateGivesTheSameFlow) {
  for (const PhaseModel model : {free_energy, phase_field}) {
    const auto make = [&] { return make_channel(device(), model, 19, {}); };
    PhaseSolver whole = make(), parts = make(), restored = make();
    whole.advance(7);
    parts.advance(3);
    restored.fluid().restore(parts.fluid().state(), parts.fluid().steps());
    restored.advance(4);
    EXPECT_EQ(largest_difference(restored, whole), 0);
  }
}

PhaseSolver make_drop(const Device& device, Mixture mixture, Vec3 velocity) {
  const VoxelGrid grid{{48, 48, 1}, 1, {}, {true, true, false}};
  mixture.contrast = {};
  PhaseSolver solver(device, std::make_shared<const Domain>(Domain{VelocitySet(9), {grid, true}}), {},
                     mixture);
  solver.set_cells([=](const Index3& cell) {
    return PhaseSolver::Start{std::tanh((13 - std::hypot(cell[0] - 20.2, cell[1] - 23.6)) / 1.75), velocity};
  });
  return solver;
}

TEST(CpuPhases, ADropThatMovesWithItsBathDoesNotDragOnTheLattice) {
  Mixture mixture = mixture_of(free_energy);
  mixture.mobility = 0.2;
  PhaseSolver solver = make_drop(Device::open("cpu"), mixture, {0.01, 0.004, 0});
  solver.advance(4000);
  EXPECT_LT(distance(solver.totals().fluid.velocity / (48 * 48), {0.01, 0.004, 0}), 4e-4);
}

TEST(CpuPhases, SinglePrecisionKeepsTheMassOfEachPhase) {
  for (const PhaseModel model : {free_energy, shan_chen, liquid_vapour, phase_field}) {
    PhaseSolver solver = make_drop(Device::open("cpu"), mixture_of(model), {});
    const PhaseTotals before = solver.totals();
    solver.advance(10000);
    const PhaseTotals after = solver.totals();
    EXPECT_NEAR(after.fluid.density, before.fluid.density, 2e-7 * 48 * 48);
    EXPECT_NEAR(after.order_parameter, before.order_parameter, 2e-7 * 48 * 48);
    EXPECT_GT(after.phases[1].volume, 400);
  }
}

TEST(CpuPhases, ADropOfWaterThatMovesWithItsAirStaysAtRestInIt) {
  Mixture mixture = mixture_of(phase_field);
  mixture.densities = {0.0012, 1};
  mixture.viscosities = {4e-3, 2.5e-4};
  mixture.longest_odd_time = 1.5;
  mixture.coexistence.surface_tension = 1e-4;
  const Vec3 velocity{0.01, 0.004, 0};
  PhaseSolver solver = make_drop(Device::open("cpu"), mixture, velocity);
  solver.advance(20000);
  for (const PhaseState& cell : solver.read_rows(0, 48)) ASSERT_LT(distance(cell.velocity, velocity), 3e-4);
}

TEST(Wetting, TheWallOfABallHasItsCurvature) {
  constexpr double radius = 9.3;
  DomainBuilder builder(VelocitySet(19), {{{24, 24, 24}, 1, {}, {true, true, true}}, true});
  builder.add_obstacle(mesh_shape(Sphere{{12.2, 11.9, 12.4}, radius}, 0.5),
                       builder.add_patch(Condition::wall));
  const Domain domain = std::move(builder).finish();
  const std::array cosines{0.0, 0.5};
  const WettedWalls walls(domain, cosines, cosines);
  double area = 0, bend = 0;
  std::vector<double> lines(std::size_t{24} * WETTING_LINES);
  for (int row = 0; row < domain.grid().row_count(); ++row) {
    walls.fill(row, lines);
    for (const double* wall = lines.data(); wall < lines.data() + lines.size(); wall += WETTING_LINES) {
      area += wall[WETTING_AREA];
      bend += wall[WETTING_AREA] * (wall[WETTING_SHAPE] + wall[WETTING_SHAPE + 1] + wall[WETTING_SHAPE + 2]);
    }
  }
  EXPECT_NEAR(area / (4 * pi * radius * radius), 1, 0.01);
  EXPECT_NEAR(bend / area * radius, -2, 0.1);
}

TEST(Wetting, StairsHaveTheAreaOfTheirSurfaceWithItsNormalsAndWithout) {
  constexpr double radius = 12.3;
  DomainBuilder builder(VelocitySet(19), {{{32, 32, 32}, 1, {}, {true, true, true}}, true});
  builder.add_obstacle(mesh_shape(Sphere{{16.2, 15.9, 16.4}, radius}, 1), builder.add_patch(Condition::wall));
  const Domain meshed = std::move(builder).finish();
  for (const Domain& domain : {meshed, Domain{meshed.velocities, meshed.fluid, meshed.patches}}) {
    double area = 0;
    std::vector<double> wetting(32);
    std::vector<int> masks(32);
    for (int row = 0; row < domain.grid().row_count(); ++row) {
      find_wetting(domain, std::array{1.0, 1.0}, row, wetting);
      domain.find_blocked_links(row, masks);
      for (int x = 0; x < 32; ++x)
        for (int i = 1; i < 19; ++i)
          area += wetting[x] * 6 * domain.velocities.weight(i) * (masks[x] >> i & 1);
    }
    EXPECT_NEAR(area / (4 * pi * radius * radius), 1, domain.crossings.empty() ? 0.05 : 0.01);
  }
}

TEST(CpuPhases, MemoryIsWithinItsLimitAndItsEstimate) {
  const Device cpu = Device::open("cpu");
  const auto domain =
      std::make_shared<const Domain>(Domain{VelocitySet(19), {{{64, 64, 64}}, true}, {Condition::wall}});
  for (const PhaseModel model : {free_energy, shan_chen, liquid_vapour, phase_field}) {
    PhaseSolver solver(cpu, domain, {}, mixture_of(model));
    solver.set_wetting(*domain, std::array{0.5});
    (void)solver.compare();
    const double cells = 64 * 64 * 64, bytes = static_cast<double>(solver.device_bytes());
    EXPECT_LT(bytes / cells, model == phase_field ? 290 : 190);
    EXPECT_NEAR(
        estimate_phase_footprint(cpu.info(), VelocitySet(19), {64, 64, 64}, cells, 0, {}, model, true, true)
                .bytes /
            bytes,
        1, 0.02);
  }
}

TEST(Nvrtc, CompilesTheKernelsOfTwoPhases) {
  Specialization specialization{Precision::float32};
  specialization.define("Q", 19).define("PATTERN", 3).define("IS_INDIRECT", 0).define("GROUP_ITEMS", 256);
  specialization.define("KIND", SHAN_CHEN).define("STAGE", STAGE_COLLIDE);
  specialization.definitions.insert({{"stored", "scalar"}, {"slot_index", "int64"}});
  EXPECT_THAT(compile_for_cuda(phase_bulk_program(), specialization, 90), testing::HasSubstr("run_stage"));
  EXPECT_THAT(compile_for_cuda(phase_cell_program(), specialization, 90), testing::HasSubstr("cross_border"));
  for (const int stage : {STAGE_COLLIDE + 0, STAGE_SCATTER + 0, STAGE_GEOMETRY + 0}) {
    specialization.definitions["STAGE"] = std::to_string(stage);
    EXPECT_THAT(compile_for_cuda(interface_bulk_program(), specialization, 90),
                testing::HasSubstr("run_stage"));
  }
  EXPECT_THAT(compile_for_cuda(interface_cell_program(), specialization, 90),
              testing::HasSubstr("cross_interface_border"));
}

}  // namespace
}  // namespace fieldline::lbm
