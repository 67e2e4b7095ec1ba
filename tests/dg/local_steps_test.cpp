// Local time steps: their order, their stability, and what they save.

#include "dg/helpers.hpp"
#include "fieldline/dg/layer.hpp"

namespace fieldline::dg {
namespace {

FIELDLINE_DEVICE_SUITE(LocalStepping);

/// The unit cube, whose cells shrink towards a corner of it.
std::shared_ptr<Model> graded_cube() {
  return vacuum_in(mesh_box_volume({{{0, 0.03, 0.12, 0.4, 0.7, 1}, {0, 0.5, 1}, {0, 0.5, 1}}}));
}

TEST_P(LocalStepping, KeepsTheFourthOrderWithEveryKindOfMemory) {
  const auto model = graded_cube();
  model->band = {1e8, 4e8};
  model->set_material(elements_where(*model, [](Vec3 p) { return p.y > 0.5 && p.x < 0.7; }),
                      {.conductivity = 2e-3, .poles = {debye_pole(1, 1e-9), lorentz_pole(1, 3e8, 1e8)}});
  model->set_wall(sides_at(*model, 2, 0), {.type = Wall::Type::metal, .metal = {.conductivity = 10}});
  model->set_wall(sides_at(*model, 2, 0.5), {.type = Wall::Type::sheet, .circuit = {100, 3e-7, 1e-11}});
  model->pml = pml_outside(*model, {{}, {0.7, 1, 1}}, 0.1);
  const LocalSteps local = local_steps(model, {2}).value();
  ASSERT_GE(std::ranges::max(local.levels), 2);
  const Signal wavy{[](double time) { return std::pow(std::sin(1e9 * time), 6); }};
  const auto fields_after = [&](int steps, std::span<const int> levels) {
    Solver solver(device(), model, {2}, 16 * local.seconds / steps, levels);
    solver.set_sources(
        {.dipoles = {{{0.02, 0.3, 0.4}, {0, 1e-3, 0}, wavy}, {{0.5, 0.6, 0.6}, {1e-2, 0, 0}, wavy}}});
    solver.advance(steps);
    return solver.fields_at(lattice_points(1));
  };
  const std::vector<Fields> exact = fields_after(16 << std::max(5, std::ranges::max(local.levels)), {});
  const auto error_after = [&](int steps) {
    double squares = 0;
    for (std::size_t n = 0; const Fields& value : fields_after(steps, local.levels))
      squares += std::pow(distance(value.e, exact[n++].e), 2);
    return std::sqrt(squares);
  };
  EXPECT_GT(std::log2(error_after(32) / error_after(64)), 3.7);
}

TEST(LocalSteppingOnHost, NoiseDiesAwayOnRandomlyGradedMeshes) {
  int graded = 0;
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](double most) { return std::pow(most, 1.0 * random() / std::mt19937::max()); };
    GridPlanes planes{{{0}, {0}, {0}}};
    for (int axis = 0; axis < 3; ++axis)
      for (int cell = 0; cell < 6 - axis - axis / 2; ++cell)
        planes[axis].push_back(planes[axis].back() + 1 / up_to(cell == 0 ? 30 : 1.5));
    const auto model = vacuum_in(mesh_box_volume(planes));
    model->set_material(elements_where(*model, [&](Vec3) { return random() % 8 == 0; }),
                        {up_to(30), up_to(3), seed % 2 * 1e-3 * up_to(1e3)});
    const Scheme scheme{1 + seed % 4};
    const std::optional<LocalSteps> local = local_steps(model, scheme);
    if (!local) continue;
    ++graded;
    Solver solver(Device::open("cpu"), model, scheme, local->seconds, local->levels);
    solver.set_fields(noise);
    solver.advance(20);
    const double before = solver.energy().total();
    solver.advance(100);
    EXPECT_LT(solver.energy().total(), before) << "seed " << seed;
    const double single = stable_step(model, scheme).seconds,
                 shortest = std::ldexp(local->seconds, -std::ranges::max(local->levels));
    EXPECT_GT(shortest, 0.45 * single) << "seed " << seed;
  }
  EXPECT_GT(graded, 6);
}

TEST(LocalSteppingOnHost, AnEvenMeshTakesOneStep) {
  EXPECT_FALSE(local_steps(vacuum_in(unit_cube(3)), {3}));
  EXPECT_FALSE(local_steps(graded_cube(), {.flux = Flux::central}));
}

}  // namespace
}  // namespace fieldline::dg
