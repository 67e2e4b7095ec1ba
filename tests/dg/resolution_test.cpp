#include "fieldline/dg/resolution.hpp"

#include "dg/helpers.hpp"

namespace fieldline::dg {
namespace {

TEST(Resolution, TheTypicalFrequencyOfAToneIsItsOwnWhateverItsOffset) {
  const Signal tone{[](double time) { return 50 + std::sin(2 * pi * 3e8 * time); }};
  for (const double step : {1e-12, 5e-10})
    EXPECT_NEAR(typical_frequency(tone.delayed(1e-7), 1e-5, step), 3e8, 3e6);
  EXPECT_EQ(typical_frequency(Signal{[](double /*time*/) { return 0.1; }}, 1e-5, 1e-12), 0);
}

TEST(Resolution, TheTypicalFrequencyOfAModeIsItsOwn) {
  const auto model = vacuum_in(unit_cube(3));
  model->set_material(indices(model->mesh().element_count()), {.permittivity = 2, .permeability = 8});
  const auto mode = [](Vec3 p) {
    return Fields{{0, 0, std::sin(3 * pi * p.x) * std::sin(4 * pi * p.y)},
                  {0, 0, std::cos(5 * pi * p.x) / vacuum_impedance}};
  };
  EXPECT_NEAR(typical_frequency(*model, mode) / (2.5 * speed_of_light / 4), 1, 1e-3);
  const auto uniform = [](Vec3 /*point*/) { return Fields{{1, 2, 3}, {}}; };
  EXPECT_EQ(typical_frequency(*model, uniform), 0);
}

TEST(Resolution, TheWorstDampingIsThatOfTheDensestMaterialHoweverSmall) {
  const auto model = vacuum_in(unit_cube(4));
  const double in_vacuum = numerical_damping(*model, 2, 1e8).mean;
  model->set_material(std::array{7}, {.permittivity = 4});
  const Damping damping = numerical_damping(*model, 2, 1e8);
  EXPECT_NEAR(damping.worst / in_vacuum, 32, 1e-9);
  EXPECT_NEAR(damping.mean / in_vacuum, 1 + 31.0 / 384, 1e-9);
  EXPECT_EQ(damping.element, 7);
}

TEST(Resolution, QuadratureErrsForAThinWireButNotForAPolynomial) {
  const VolumeMesh mesh = unit_cube(2);
  const auto error_of = [&](const std::function<double(Vec3)>& strength) {
    return quadrature_error(mesh, 3,
                            {indices(mesh.element_count()),
                             [&](Vec3 p) {
                               return Vec3{0, 0, strength(p)};
                             },
                             {}});
  };
  EXPECT_LT(error_of([](Vec3 p) { return std::pow(p.x - 2 * p.y + p.z, 5); }), 1e-12);
  EXPECT_GT(error_of([](Vec3 p) { return std::exp(-1e3 * std::pow(std::hypot(p.x - 0.4, p.y - 0.3), 2)); }),
            0.1);
}

}  // namespace
}  // namespace fieldline::dg
