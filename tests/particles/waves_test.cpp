#include "fieldline/particles/waves.hpp"

#include "fieldline/particles/solver.hpp"
#include "support.hpp"

namespace fieldline::sph {
namespace {

constexpr Sea shallows{0.3, 9.81};

TEST(WaveTrain, TheWavenumberSolvesTheDispersionRelation) {
  for (const double omega : {0.01, 1.0, 6.0, 100.0}) {
    const double k = shallows.wavenumber(omega);
    EXPECT_NEAR(9.81 * k * std::tanh(0.3 * k) / (omega * omega), 1, 1e-12);
  }
}

TEST(WaveTrain, ASpectrumHasItsSignificantHeightInTheLongRun) {
  const WaveTrain sea = WaveTrain::jonswap(shallows, 0.03, 1.2, 3.3, 7);
  double squares = 0;
  for (int n = 0; n < 20000; ++n) squares += std::pow(sea.elevation(0, 10 + 0.37 * n), 2) / 20000;
  EXPECT_NEAR(4 * std::sqrt(squares), 0.03, 3e-4);
}

TEST(WaveTrain, TheWaterFollowsAnIrregularSeaWaveByWave) {
  Basin basin(2, {{0, 0, 0}, {0.4, 0.44, 0}}, {}, 0.02, 0.08);
  basin.add_fluid(mesh_shape(Box{{0, 0, -1}, {0.4, 0.3, 1}}, 10));
  const Upward up{1, 1};
  std::vector<WaveFace> faces{
      {0, up, find_wetted_section(basin, 0, up), WaveTrain::jonswap(shallows, 0.04, 1.2, 3.3, 2)},
      {1, up, find_wetted_section(basin, 1, up), WaveTrain(shallows)}};
  extend_for(basin, {}, faces);
  Model model(std::move(basin), [](double) { return Vec3{0, -9.81, 0}; });
  model.wave_faces = faces;
  Solver solver(Device::open("cpu"), model, {25});
  const auto gauge = make_gauge(solver, up, std::vector<Vec3>{{0.1, 0, 0}});
  double misses = 0, squares = 0;
  for (int tenth = 40; tenth < 90; ++tenth) {
    solver.advance_to(0.1 * tenth);
    const double wanted = faces[0].waves.elevation(faces[0].zone_length + 0.1, solver.time());
    misses += std::pow(gauge()[0].height - 0.3 - wanted, 2);
    squares += wanted * wanted;
  }
  EXPECT_LT(std::sqrt(misses / squares), 0.2);
}

}  // namespace
}  // namespace fieldline::sph
