// Waves at interfaces, walls and PMLs.

#include "dg/helpers.hpp"
#include "fieldline/dg/layer.hpp"

namespace fieldline::dg {
namespace {

FIELDLINE_DEVICE_SUITE(Waves);

constexpr double cell = 0.125;

/// A column along x between plates, which carries a plane wave with E along z. Its start absorbs.
std::shared_ptr<Model> column(int length) {
  auto model = vacuum_in(cells(length, 1, 1, cell));
  for (const double y : {0.0, cell}) model->set_wall(sides_at(*model, 1, y), {Wall::Type::magnetic});
  model->set_wall(sides_at(*model, 0, 0), {Wall::Type::absorbing});
  return model;
}

double bump(double x) { return std::exp(-std::pow((x - 1) / 0.25, 2)); }
Fields forward(double e, double impedance = vacuum_impedance) { return {{0, 0, e}, {0, -e / impedance, 0}}; }

/// Starts a bump at x = 1, and lets light travel so far.
Solver after_travel(const Device& device, const std::shared_ptr<Model>& model, double metres) {
  const int steps = static_cast<int>(metres / speed_of_light / stable_step(model, {2}).seconds) + 1;
  Solver solver(device, model, {2}, metres / speed_of_light / steps);
  solver.set_fields([](Vec3 p) { return forward(bump(p.x)); });
  solver.advance(steps);
  return solver;
}

Fields echo(double factor, double x) { return forward(factor * bump(6 - x), -vacuum_impedance); }

TEST_P(Waves, ADielectricReflectsAsFresnelSays) {
  const auto model = column(24);
  model->set_material(elements_where(*model, [](Vec3 p) { return p.x > 2; }), {2.25});
  const auto exact = [](Vec3 p) {
    return p.x < 2 ? forward(bump(p.x - 1.8)) + echo(-0.2, p.x + 3.8)
                   : forward(0.8 * bump(2 + 1.5 * (p.x - 2) - 1.8), vacuum_impedance / 1.5);
  };
  EXPECT_LT(relative_error(after_travel(device(), model, 1.8), exact), 0.01);
}

TEST_P(Waves, EachWallReflectsByItsImpedance) {
  using enum Wall::Type;
  for (const auto& [wall, factor] :
       {std::pair{Wall{electric}, -1.0}, {{magnetic}, 1}, {{impedance, 3 * vacuum_impedance}, 0.5}}) {
    const auto model = column(18);
    model->set_wall(sides_at(*model, 0, 2), wall);  // within the mesh
    const auto exact = [scale = factor](Vec3 p) { return p.x < 2 ? echo(scale, p.x + 4) : Fields(); };
    EXPECT_LT(relative_error(after_travel(device(), model, 2), exact), 0.01) << factor;
  }
}

TEST_P(Waves, ThePmlAndTheAbsorbingWallReflectLessThanMinus50Decibels) {
  const auto with_pml = column(19), walled = column(16);
  with_pml->pml = pml_outside(*with_pml, {{}, {2, 1, 1}});
  walled->set_wall(sides_at(*walled, 0, 2), {Wall::Type::absorbing});
  const double sent = after_travel(device(), walled, 1e-9).energy().total();
  EXPECT_LT(after_travel(device(), with_pml, 2.6).energy().total(), 1e-5 * sent);
  EXPECT_LT(after_travel(device(), walled, 2).energy().total(), 1e-5 * sent);
}

TEST(WavesOnHost, ThePmlStaysQuietInALongRun) {
  for (const Flux flux : {Flux::upwind, Flux::central}) {
    const auto model = vacuum_in(warped_cube(2));
    model->pml = pml_outside(*model, {{-1, -1, -1}, {0.6, 0.6, 0.6}});
    const Scheme scheme{.order = 2, .flux = flux};
    Solver solver(Device::open("cpu"), model, scheme, stable_step(model, scheme).seconds);
    solver.set_fields(noise);
    const double initial = solver.energy().total();
    solver.advance(5000);
    const double settled = solver.energy().total();
    solver.advance(10000);
    EXPECT_LT(settled, initial);
    EXPECT_LT(solver.energy().total(), 1.001 * settled);
  }
}

TEST(WavesOnHost, TheEndOfAGuideWithUnevenWallsIsAPml) {
  VolumeMesh mesh = cells(6, 1, 1, cell);
  for (Vec3& vertex : mesh.vertices) vertex.y *= 1 + 0.01 * vertex.x;
  const auto model = vacuum_in(mesh);
  const Pml pml = pml_of(*model, elements_where(*model, [](Vec3 p) { return p.x > 4 * cell; }));
  EXPECT_NEAR(pml.elements_across, 2, 1e-9);
  EXPECT_EQ(pml.stretch({5 * cell, 1.006 * cell, 0}).rates.y, 0);
}

TEST_P(Waves, APulseLeavesNoCharge) {
  const auto model = vacuum_in(unit_cube(1));
  model->set_wall(sides_in(model->mesh(), {}), {Wall::Type::absorbing});
  const Signal signal = pulse({1e6, 200e6});
  Solver solver(device(), model, {2}, stable_step(model, {2}).seconds);
  solver.set_sources({.dipoles = {{{0.3, 0.4, 0.6}, {0, 0, 1}, signal}}});
  double peak = 0;
  for (; solver.time() < 1.5 * signal.end; solver.advance(10)) peak = std::max(peak, solver.energy().total());
  EXPECT_LT(solver.energy().total(), 1e-12 * peak);
}

}  // namespace
}  // namespace fieldline::dg
