// The scheme: its orders, its energy and its stable step.

#include "base/quadrature.hpp"
#include "dg/helpers.hpp"
#include "dg/programs.hpp"
#include "fieldline/dg/layer.hpp"
#include "fieldline/dg/operators.hpp"

namespace fieldline::dg {
namespace {

FIELDLINE_DEVICE_SUITE(Maxwell);

const double mode_omega = std::sqrt(3.0) * pi * speed_of_light;

/// The mode 111 of the unit cube, whose E decays at `rate` by itself. It has all six components.
Solver::FieldFunction cube_mode(double time, double rate = 0) {
  const Complex s(-rate / 2, std::sqrt(mode_omega * mode_omega - rate * rate / 4)),
      factor = std::exp(s * time);
  return [=](Vec3 p) {
    const Vec3 sine{std::sin(pi * p.x), std::sin(pi * p.y), std::sin(pi * p.z)};
    const Vec3 cosine{std::cos(pi * p.x), std::cos(pi * p.y), std::cos(pi * p.z)};
    const Vec3 e{cosine.x * sine.y * sine.z, 2 * sine.x * cosine.y * sine.z, -3 * sine.x * sine.y * cosine.z};
    const Vec3 curl{-5 * sine.x * cosine.y * cosine.z, 4 * cosine.x * sine.y * cosine.z,
                    cosine.x * cosine.y * sine.z};
    return Fields{factor.real() * e, -pi * speed_of_light / vacuum_impedance * (factor / s).real() * curl};
  };
}

double mode_error(const Device& device, VolumeMesh mesh, const Scheme& scheme) {
  const auto model = vacuum_in(std::move(mesh));
  const double end = 1 / mode_omega;
  const int steps = static_cast<int>(end / stable_step(model, scheme).seconds) + 1;
  Solver solver(device, model, scheme, end / steps);
  solver.set_fields(cube_mode(0));
  solver.advance(steps);
  return relative_error(solver, cube_mode(end));
}

TEST_P(Maxwell, EachOrderConvergesAtOneAbove) {
  for (const int order : is_emulated(device()) ? std::vector{2} : std::vector{1, 2, 3, 4, 5, 6}) {
    const int coarse = order == 1 ? 4 : 2;
    EXPECT_NEAR(std::log2(mode_error(device(), unit_cube(coarse), {order}) /
                          mode_error(device(), unit_cube(2 * coarse), {order})),
                order + 1, 0.4)
        << "order " << order;
  }
}

TEST_P(Maxwell, CurvedElementsKeepTheOrder) {
  for (const int order : is_emulated(device()) ? std::vector{2} : std::vector{2, 3, 4})
    EXPECT_NEAR(std::log2(mode_error(device(), warped_cube(3), {order}) /
                          mode_error(device(), warped_cube(6), {order})),
                order + 1, 0.5)
        << "order " << order;
}

TEST_P(Maxwell, SinglePrecisionAgreesWithDoubleOnTheHost) {
  for (const int order : is_emulated(device()) ? std::vector{6} : std::vector{1, 3, 4, 6}) {
    const auto model = vacuum_in(unit_cube(2));
    const auto fields_by = [&](const Device& on, Precision precision) {
      Solver solver(on, model, {order, precision}, 1e-11);
      solver.set_fields(cube_mode(1e-9));
      solver.advance(10);
      return solver.fields_at(lobatto_nodes(order));
    };
    const auto single = fields_by(device(), Precision::float32),
               exact = fields_by(Device::open("cpu"), Precision::float64);
    double most = 0;
    for (std::size_t n = 0; n < exact.size(); ++n) most = std::max(most, distance(single[n].e, exact[n].e));
    EXPECT_GT(most, 1e-9);
    EXPECT_LT(most, 2e-5) << "order " << order;
  }
}

TEST_P(Maxwell, EachIntegratorKeepsItsOrderWithConductivityAndASource) {
  const auto model = vacuum_in(unit_cube(1));
  model->set_material(elements_where(*model, [](Vec3 p) { return p.x > 0.4; }), {.conductivity = 0.02});
  const Signal wavy{[](double time) { return std::sin(2e9 * time); }};
  for (const auto& [integrator, order] :
       {std::pair{Integrator::low_storage, 4}, {Integrator::classical, 4}, {Integrator::euler, 1}}) {
    const auto value_after = [&, method = integrator](int steps) {
      Solver solver(device(), model, {.order = 2, .integrator = method}, 1e-9 / steps);
      solver.set_fields(cube_mode(0));
      solver.set_sources({.dipoles = {{{0.6, 0.3, 0.4}, {0, 1e-3, 0}, wavy}}});
      solver.advance(steps);
      return solver.fields_at(lattice_points(1))[5].e;
    };
    const Vec3 middle = value_after(80);
    EXPECT_NEAR(std::log2(distance(value_after(40), middle) / distance(middle, value_after(160))), order,
                0.2);
  }
}

TEST_P(Maxwell, AModeRingsDownInAConductor) {
  const auto model = vacuum_in(unit_cube(3));
  model->set_material(indices(model->mesh().element_count()), {.conductivity = 0.01});
  const double rate = 0.01 / vacuum_permittivity;
  Solver solver(device(), model, {2}, 4e-11);
  solver.set_fields(cube_mode(0, rate));
  solver.advance(25);
  EXPECT_LT(relative_error(solver, cube_mode(solver.time(), rate)), 0.04);
}

TEST(MaxwellOnHost, HDiffusesThroughAStiffConductor) {
  const auto model = vacuum_in(unit_cube(2));
  const double conductivity = 30, rate = mode_omega * mode_omega * vacuum_permittivity / conductivity;
  model->set_material(indices(model->mesh().element_count()), {.conductivity = conductivity});
  Solver solver(Device::open("cpu"), model, {4}, 2e-11);
  solver.set_fields([](Vec3 p) { return Fields{{}, cube_mode(1e-9)(p).h}; });
  const double before = solver.energy().total();
  solver.advance(500);
  EXPECT_NEAR(std::log(before / solver.energy().total()) / (2 * rate * solver.time()), 1, 0.02);
}

TEST_P(Maxwell, EnergyNeverGrowsIn100000StepsOnCurvedElements) {
  const auto model = vacuum_in(warped_cube(1));
  model->set_material(std::vector{0, 3}, {3, 2});
  for (const Flux flux : {Flux::upwind, Flux::central}) {
    const Scheme scheme{.order = 2, .flux = flux};
    Solver solver(device(), model, scheme, stable_step(model, scheme).seconds);
    solver.set_fields(noise);
    const double initial = solver.energy().total();
    double least = initial;
    while (solver.steps() < (is_emulated(device()) ? 1000 : 100000)) {
      solver.advance(500);
      // What is conserved differs a little from the true energy, as the mass is weight-adjusted.
      ASSERT_LT(solver.energy().total(), 1.01 * least);
      least = std::min(least, solver.energy().total());
    }
    EXPECT_GT(least, 1e-3 * initial);  // the static part stays
  }
}

TEST_P(Maxwell, TheCentralFluxConservesEnergyAtEveryWall) {
  const auto model = vacuum_in(unit_cube(2));
  model->set_material(elements_where(*model, [](Vec3 p) { return p.y > 0.5; }), {4, 2});
  model->set_wall(sides_at(*model, 0, 0.5), {Wall::Type::magnetic});
  model->set_wall(sides_at(*model, 2, 0.5), {Wall::Type::electric});
  Solver solver(device(), model, {.order = 2, .flux = Flux::central}, 1e-12);
  solver.set_fields(noise);
  const Energy before = solver.energy();
  solver.advance(100);
  EXPECT_NEAR(solver.energy().total() / before.total(), 1, 1e-9);
  EXPECT_GT(std::abs(solver.energy().electric / before.electric - 1), 1e-3);
}

/// The energy of noise after so many steps, over that before them.
double growth(const std::shared_ptr<const Model>& model, const Scheme& scheme, double step, int steps) {
  Solver solver(Device::open("cpu"), model, scheme, step);
  solver.set_fields(noise);
  const double before = solver.energy().total();
  solver.advance(steps);
  return solver.energy().total() / before;
}

TEST(MaxwellOnHost, TheStableStepIsStableAndNearTheLimit) {
  VolumeMesh flattened = unit_cube(2);
  for (Vec3& vertex : flattened.vertices) vertex.x = vertex.x == 0.5 ? 0.9 : vertex.x;
  // Its Jacobian is nearly singular at one vertex.
  const VolumeMesh pinched = warped(unit_cube(1), [](Vec3 p) {
    return Vec3{p.x * (1e-3 + p.x + p.y + p.z), p.y, p.z};
  });
  const auto with_pml = vacuum_in(unit_cube(2));
  with_pml->pml = pml_outside(*with_pml, {{}, {0.5, 0.5, 1}});
  for (const auto& model : {vacuum_in(unit_cube(2)), vacuum_in(warped_cube(2)), vacuum_in(flattened),
                            vacuum_in(pinched), with_pml})
    for (const Scheme& scheme : {Scheme{1},
                                 {2},
                                 {5},
                                 {.order = 2, .flux = Flux::central},
                                 {.order = 2, .integrator = Integrator::classical}}) {
      const double step = stable_step(model, scheme).seconds;
      EXPECT_LT(growth(model, scheme, step, 150), 1) << "order " << scheme.order;
      EXPECT_FALSE(growth(model, scheme, (scheme.flux == Flux::upwind ? 1.2 : 1.7) * step, 150) < 10)
          << "order " << scheme.order;
    }
}

TEST(MaxwellOnHost, NoConductivityShrinksTheStepOrBlowsUp) {
  const auto with = [](double conductivity) {
    auto model = vacuum_in(unit_cube(2));
    model->set_material(elements_where(*model, [](Vec3 p) { return p.x > 0.5; }),
                        {.conductivity = conductivity});
    model->set_material(elements_where(*model, [](Vec3 p) { return p.x < 0.5 && p.y < 0.5; }), {30});
    return model;
  };
  const double lossless = stable_step(with(0), {}).seconds;
  for (const double conductivity : {1e-3, 0.03, 0.1, 0.3, 1.0, 100.0, 5.8e7}) {
    const double step = stable_step(with(conductivity), {}).seconds;
    EXPECT_GT(step, 0.93 * lossless) << conductivity;
    EXPECT_LT(growth(with(conductivity), {}, step, 300), 1) << conductivity;
  }
}

TEST(MaxwellOnHost, TheStepHoldsForAThinSheetOfAnyConductivity) {
  for (const double conductivity : {1.0, 3.0, 5.0, 10.0, 30.0, 5.8e7}) {
    const auto model = vacuum_in(mesh_box_volume({{{-0.02, 0, 0.001, 0.02}, {0, 0.02}, {0, 0.02}}}));
    model->set_material(elements_where(*model, [](Vec3 p) { return p.x > 0 && p.x < 0.001; }),
                        {.conductivity = conductivity});
    EXPECT_LT(growth(model, {}, stable_step(model, {}).seconds, 200), 1) << conductivity;
  }
}

TEST(MaxwellOnHost, TheStepHoldsForRandomShapesAndMaterials) {
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](double most) { return std::pow(most, 1.0 * random() / std::mt19937::max()); };
    GridPlanes planes{{{0}, {0}, {0}}};
    for (std::vector<double>& places : planes)
      for (int cell = 0; cell < 2; ++cell) places.push_back(places.back() + 1 / up_to(8));
    const auto model = vacuum_in(mesh_box_volume(planes));
    for (int material = 0; material < 2; ++material)
      model->set_material(elements_where(*model, [&](Vec3) { return random() % 2 == 0; }),
                          {up_to(30), up_to(3), seed % 2 * 1e-2 * up_to(1e4)});
    const Scheme scheme{.order = 1 + seed % 3,
                        .flux = seed % 5 == 0 ? Flux::central : Flux::upwind,
                        .integrator = seed % 7 == 0 ? Integrator::classical : Integrator::low_storage};
    EXPECT_LT(growth(model, scheme, stable_step(model, scheme).seconds, 200), 1) << "seed " << seed;
  }
}

TEST_P(Maxwell, ThePhaseOfAStepTellsAWaveFromABlowUp) {
  const auto model = vacuum_in(unit_cube(3));
  const double step = 1.3 * stable_step(model, {2}).seconds;
  Solver solver(device(), model, {2}, step);
  solver.set_fields(cube_mode(0));
  EXPECT_NEAR(solver.phase_per_step() / (mode_omega * step), 1, 0.1);
  solver.advance(30);
  EXPECT_GT(solver.phase_per_step(), 2);
}

TEST_P(Maxwell, ARestoredStateCarriesOnAlike) {
  const auto model = vacuum_in(unit_cube(2));
  model->pml = pml_outside(*model, {{}, {0.5, 1, 1}});
  Solver first(device(), model, {2}, 1e-11), second(device(), model, {2}, 1e-11);
  first.set_fields(noise);
  first.advance(5);
  second.restore(first.state(), first.steps());
  first.advance(5);
  second.advance(5);
  EXPECT_EQ(first.energy().total(), second.energy().total());
  EXPECT_ERROR(second.restore({}, 0), InputError, "another solver");
}

TEST(MaxwellOnHost, MemoryStaysWithinItsEstimateAndThreeAndAHalfCopies) {
  const auto model = vacuum_in(unit_cube(16));
  const double elements = model->mesh().element_count();
  for (const Scheme& scheme : {Scheme{1, Precision::float32}, {3}}) {
    const auto bytes = static_cast<double>(Solver(Device::open("cpu"), model, scheme, 1e-12).device_bytes());
    EXPECT_LT(bytes, 3.5 * elements * 6 * tetrahedron_basis_size(scheme.order) * size_of(scheme.precision));
    EXPECT_NEAR(estimate_footprint(scheme, elements).bytes / bytes, 1, 0.02);
  }
}

TEST_P(Maxwell, TheGradientAndTheLiftAreExactForPolynomials) {
  const VolumeMesh mesh = unit_cube(1);
  const ElementOperators operators(device(), mesh, 3, Precision::float64);
  std::vector<double> values, face_values;
  for (const Vec3& p : operators.positions()) values.push_back(p.x * p.y * p.z + p.y * p.y * p.y);
  const std::vector<double> gradient = operators.gradient({device(), Precision::float64, values}).download();
  for (std::size_t n = 0; n < values.size(); ++n) {
    const auto [x, y, z] = operators.positions()[n];
    EXPECT_LT(distance({gradient[3 * n], gradient[3 * n + 1], gradient[3 * n + 2]},
                       {y * z, x * z + 3 * y * y, x * y}),
              1e-11);
  }
  // By Gauss's theorem the lift of u n_y, tested with x, gives the integral of x du/dy over the cube: 1/6 +
  // 1/2.
  for (std::size_t n = 0; n < operators.face_nodes().size(); ++n)
    face_values.push_back(values[operators.face_nodes()[n]] * operators.normals()[n].y);
  const std::vector<double> lifted = operators.lift({device(), Precision::float64, face_values}).download();
  const SimplexRule rule = tetrahedron_rule(3);
  const Matrix to_points = interpolation(3, lobatto_nodes(3), rule.points);
  double integral = 0;
  for (int element = 0; element < 6; ++element)
    for (int n = 0; n < to_points.rows(); ++n)
      integral += rule.weights[n] * mesh.chart(element, rule.points[n]).position.x *
                  row_times(to_points, n, &lifted[20 * element]);
  EXPECT_NEAR(integral, 2.0 / 3, 1e-12);
  EXPECT_ERROR(operators.lift({device(), Precision::float64, values}), InputError, "expected 240 values");
}

TEST(Nvrtc, CompilesTheMaxwellKernels) {
  const DeviceInfo card{.backend = "cuda", .name = "", .is_gpu = true, .local_memory_bytes = 48 << 10};
  for (const RowProgram& rows :
       {stage_program(card, {2, Precision::float64}, false),
        stage_program(card, {2, Precision::float32}, true), point_program(card, {2, Precision::float32})})
    EXPECT_THAT(compile_for_cuda(rows.program, rows.specialization, 90), testing::HasSubstr("ELF"));
  EXPECT_THAT(compile_for_cuda(value_program(), {}, 90), testing::HasSubstr("add_sources"));
}

}  // namespace
}  // namespace fieldline::dg
