#include "fieldline/particles/solver.hpp"

#include "particles/search/program.hpp"
#include "particles/sph/context.hpp"
#include "support.hpp"

namespace fieldline::sph {
namespace {

FIELDLINE_DEVICE_SUITE(Sph);

constexpr double g = 9.81;

SurfaceMesh block(Vec3 low, Vec3 high) { return mesh_shape(Box{low, high}, 10); }

Model under_gravity(Basin basin) {
  const Vec3 gravity = basin.dimensions == 2 ? Vec3{0, -g, 0} : Vec3{0, 0, -g};
  return {std::move(basin), [gravity](double) { return gravity; }};
}

/// A column of water beside a block, in a closed tank of 1 m.
Model dam(int dimensions, double spacing, double origin = 0) {
  const auto at = [&](double x, double y, double z) { return Vec3{origin + x, y, z}; };
  Basin basin(dimensions, {at(0, 0, 0), at(1, 0.6, 0.6)}, {}, spacing, 3 * spacing);
  basin.add_fluid(block(at(0, 0, -1), at(0.4, 0.4, 0.4)));
  basin.add_solid(block(at(0.6, 0, -1), at(0.8, 0.2, 0.2)), basin.add_body({.is_metered = true}));
  return under_gravity(std::move(basin));
}

std::vector<Vec3> positions_by_id(const Solver& solver) {
  const Particles particles = solver.particles();
  std::vector<Vec3> positions(particles.ids.size());
  for (std::size_t i = 0; i < positions.size(); ++i) positions.at(particles.ids[i]) = particles.positions[i];
  return positions;
}

std::vector<Vec3> positions_after(const Device& device, const Model& model, const Scheme& scheme, int steps) {
  Solver solver(device, model, scheme);
  for (int step = 0; step < steps; ++step) solver.step_to(1e-3 * (step + 1));
  return positions_by_id(solver);
}

double farthest_apart(const std::vector<Vec3>& a, const std::vector<Vec3>& b, Vec3 shift = {}) {
  EXPECT_EQ(a.size(), b.size());
  double farthest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) farthest = std::max(farthest, distance(a[i] + shift, b.at(i)));
  return farthest;
}

TEST_P(Sph, RepeatsExactlyAndAgreesWithDoublePrecisionOnTheCpu) {
  const Model model = dam(3, 0.1);
  Scheme scheme{30};
  const std::vector<Vec3> first = positions_after(device(), model, scheme, 60);
  EXPECT_EQ(farthest_apart(first, positions_after(device(), model, scheme, 60)), 0);
  scheme.precision = Precision::float64;
  EXPECT_LT(farthest_apart(first, positions_after(Device::open("cpu"), model, scheme, 60)), 2e-6);
  EXPECT_GT(farthest_apart(first, positions_after(device(), model, Scheme{30}, 0)), 0.01);
}

TEST_P(Sph, CrowdedParticlesOverflowTheirListsAndMoveAsOnTheCpu) {
  const Model model = dam(3, 0.05);
  const auto positions_on = [&](const Device& one) {
    Solver solver(one, model, {30});
    Particles all = solver.particles();
    for (Vec3& at : all.positions) at.x /= 2.5;
    for (double& volume : all.volumes) volume /= 2.5;
    solver.set_particles(all);
    for (int step = 1; step <= 20; ++step) solver.step_to(1e-3 * step);
    return positions_by_id(solver);
  };
  EXPECT_LT(farthest_apart(positions_on(device()), positions_on(Device::open("cpu"))), 2e-6);
}

TEST_P(Sph, ACrowdedDropDoesNotRing) {
  for (const int dimensions : {2, 3})
    for (const double squeeze : {1.0, 0.75, 0.6}) {
      Basin basin(dimensions, {{-1, -1, -1}, {1, 1, 1}}, {}, 0.1, 0.3);
      basin.add_fluid(block({-0.2, -0.2, -0.2}, {0.2, 0.2, 0.2}));
      Solver solver(device(), Model(std::move(basin), [](double) { return Vec3(); }), {30});
      Particles all = solver.particles();
      for (Vec3& at : all.positions) at = squeeze * at;
      all.pressures[0] = 100;
      solver.set_particles(all);
      solver.advance_to(0.3);
      EXPECT_LT(solver.survey().highest_speed, 0.05) << dimensions << ' ' << squeeze;
    }
}

TEST_P(Sph, StillWaterStaysStillAndCarriesABlock) {
  Basin basin(2, {{0, 0, 0}, {0.6, 0.6, 0}}, {}, 0.025, 0.1);
  basin.add_fluid(block({0, 0, -1}, {0.6, 0.4, 1}));
  const int body = basin.add_body({.is_metered = true});
  basin.add_solid(block({0.1, 0.1, -1}, {0.3, 0.25, 1}), body);
  const Model model = under_gravity(std::move(basin));
  Solver solver(device(), model, {10 * expected_speed(model, 1)});
  solver.advance_to(0.3);
  EXPECT_LT(solver.survey().highest_speed, 0.015);
  const std::vector<Vec3> points{{0.45, 0.1, 0}, {0.6, 0, 0}, {0.45, 0.55, 0}};
  const std::vector<Sample> samples = solver.sampler(points)();
  EXPECT_NEAR(samples[0].pressure, 300 * g, 20);
  EXPECT_NEAR(samples[1].pressure, 400 * g, 20);
  EXPECT_EQ(samples[2].pressure, 0);
  EXPECT_NEAR(make_gauge(solver, {1, 1}, points)()[0].height, 0.4, 1e-3);
  const Load load = solver.load_meter()()[body];
  const double buoyancy = 1000 * g * 0.2 * 0.15;
  EXPECT_LT(distance(load.force, {0, buoyancy, 0}), 0.01 * buoyancy);
  EXPECT_NEAR(load.torque.z, 0.2 * buoyancy, 0.002 * buoyancy);
}

TEST_P(Sph, KeepsMomentumAcrossPeriodicFaces) {
  Basin basin(3, {{-1, 0, 0}, {-0.2, 0.3, 0.5}}, {true, true, true}, 0.1, 0.4);
  basin.add_fluid(block({-2, -1, -1}, {1, 1, 1}));
  Model model(std::move(basin), [](double) { return Vec3(); });
  model.viscosity = 0.01;
  model.initial_velocity = [](Vec3 at) { return Vec3{2 + std::sin(4 * pi * at.z), -1, 0.5}; };
  Solver solver(device(), model, {.sound_speed = 30, .smoothing = Smoothing::cubic, .shifts = true});
  const double energy = solver.survey().kinetic_energy;
  solver.advance_to(0.3);
  EXPECT_LT(distance(solver.survey().mean_velocity, {2, -1, 0.5}), 1e-4);
  EXPECT_LT(solver.survey().kinetic_energy, energy);
  EXPECT_EQ(solver.count(), 8 * 3 * 5);
}

TEST_P(Sph, APistonLiftsTheWaterAndBearsItsWeightAndInertia) {
  Basin basin(2, {{0, 0, 0}, {0.3, 0.8, 0}}, {}, 0.025, 0.1);
  const auto rise = [](double t) { return t * t * t / 2; };
  const int piston = basin.add_body({.motion = [&](double t) {
    return Placement{{0, 0, 1}, 0, {}, {0, rise(t), 0}};
  }});
  basin.add_solid(block({-0.1, -0.1, -1}, {0.4, 0.1, 1}), piston);
  basin.add_fluid(block({0, 0, -1}, {0.3, 0.4, 1}));
  const Model model = under_gravity(std::move(basin));
  Solver solver(device(), model, {.sound_speed = 30});
  solver.advance_to(0.5);
  EXPECT_EQ(solver.lost(), 0);
  EXPECT_NEAR(solver.survey().center.y, 0.25 + rise(0.5), 2e-3);
  EXPECT_NEAR(solver.load_meter()()[piston].force.y / (-90 * (g + 3 * 0.5)), 1, 0.03);
}

TEST_P(Sph, FallingWaterIsLostThroughAnOpenFace) {
  Basin basin(2, {{0, 0, 0}, {1, 1, 0}}, {}, 0.05, 0.2);
  basin.set_face(2, std::nullopt);
  basin.add_fluid(block({0.4, 0.5, -1}, {0.6, 0.7, 1}));
  Solver solver(device(), under_gravity(std::move(basin)), {20});
  solver.advance_to(0.3);
  EXPECT_NEAR(solver.survey().center.y, 0.6 - g * 0.09 / 2, 1e-4);
  solver.advance_to(std::sqrt(2 * 0.6 / g));
  EXPECT_EQ(solver.lost(), 8);
  EXPECT_THAT(solver.particles().ids, testing::UnorderedElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
  solver.advance_to(0.4);
  EXPECT_EQ(solver.count(), 0);
}

TEST_P(Sph, AStepThatIsTooLongBlowsUp) {
  Solver solver(device(), dam(2, 0.05), {30});
  const Particles start = solver.particles();
  const auto rush = [&] {
    for (int step = 1; step < 100; ++step) solver.step_to(0.02 * step);
  };
  EXPECT_ERROR(rush(), RunError, "blew up");
  solver.set_particles(start);
  solver.advance_to(solver.time() + 0.01);
  EXPECT_EQ(solver.count(), count_of(start.ids));
}

TEST(SphOnCpu, SinglePrecisionHoldsFarFromTheOrigin) {
  const Device cpu = Device::open("cpu");
  EXPECT_LT(farthest_apart(positions_after(cpu, dam(2, 0.025), {15}, 100),
                           positions_after(cpu, dam(2, 0.025, 1e6), {15}, 100), {1e6, 0, 0}),
            1e-5);
}

TEST(SphOnCpu, ADamBreakStaysOutsideTheWallsAndGainsNoEnergy) {
  Solver solver(Device::open("cpu"), dam(2, 0.025), {30});
  const auto energy = [&] { return solver.survey().kinetic_energy + 160 * g * solver.survey().center.y; };
  double before = energy();
  for (int tenth = 1; tenth <= 15; ++tenth) {
    solver.advance_to(0.1 * tenth);
    EXPECT_LT(energy(), 1.005 * std::exchange(before, energy()));
    // The smoothing rounds the corners of the block, by a tenth of a spacing.
    for (const Vec3& at : solver.particles().positions)
      ASSERT_TRUE(at.x > 0 && at.x < 1 && at.y > (at.x > 0.6025 && at.x < 0.7975 ? 0.2 : 0) && at.y < 0.6)
          << at.x << ", " << at.y;
  }
  EXPECT_EQ(solver.lost(), 0);
  for (const Vec3& at : solver.particles().positions) before = std::min(before, at.y);
  EXPECT_LT(before, 0.6 * 0.025);
}

TEST(SphOnCpu, ADropLeavesACornerAndAFastOneBouncesOffTheWalls) {
  for (const double speed : {0.0, 20.0}) {
    Basin basin(3, {{0, 0, 0}, {0.5, 0.5, 0.5}}, {}, 0.05, 0.2);
    basin.add_fluid(block({0, 0, 0.45}, {0.05, 0.05, 0.5}));
    Model model(std::move(basin), [](double) { return Vec3{3, 3, -g}; });
    model.initial_velocity = [&](Vec3) { return speed * Vec3{0.3, 0.5, -1}; };
    Solver solver(Device::open("cpu"), model, {10 * expected_speed(model, 1)});
    solver.advance_to(0.4);
    EXPECT_EQ(solver.count(), 1) << speed;
  }
}

TEST(SphOnCpu, TheEstimateOfTheMemoryIsClose) {
  const Device cpu = Device::open("cpu");
  const Model model = dam(3, 0.0125);
  const Solver solver(cpu, model, {30});
  const double estimate =
      estimate_footprint(cpu.info(), *model.basin, solver.count(), count_of(*model.walls), Precision::float32)
          .bytes;
  const double held = static_cast<double>(solver.device_bytes());
  EXPECT_THAT(estimate / held, testing::AllOf(testing::Gt(0.97), testing::Lt(1.6)));
}

TEST(Hydrostatics, WaterUnderALidTakesTheLevelBesideIt) {
  Basin basin(2, {{0, 0, 0}, {1, 1, 0}}, {}, 0.1, 0.4);
  basin.add_solid(block({0, 0.2, -1}, {0.5, 1, 1}), 0);
  basin.add_fluid(block({0, 0, -1}, {1, 0.6, 1}));
  basin.add_fluid(block({0.7, 0.8, -1}, {0.8, 0.9, 1}));
  const std::vector<double> heads = hydrostatic_heads(basin, {0, -g, 0});
  EXPECT_NEAR(heads.front(), 0.55 * g, 1e-12);
  EXPECT_EQ(heads.back(), 0);  // it falls
}

TEST(Nvrtc, CompilesTheParticleKernels) {
  Specialization specialization{Precision::float32};
  specialization.define("SPH_PLANAR", 0).define("SPH_PERIODIC", 5).define("SPH_REACH", 2);
  specialization.define("SPH_CUBIC", 1).define("SPH_SHIFTING", 1).define("SPH_SPLIT", 1);
  EXPECT_THAT(compile_for_cuda(search_program(), {Precision::float64}, 90),
              testing::HasSubstr("find_neighbors"));
  EXPECT_THAT(compile_for_cuda(Context::program(), specialization, 90), testing::HasSubstr("drift_fluid"));
}

}  // namespace
}  // namespace fieldline::sph
