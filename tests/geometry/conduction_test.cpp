#include "geometry/conduction.hpp"

#include "support.hpp"

namespace fieldline {
namespace {

TEST(Conduction, WithoutAGroundThePotentialsKeepTheirDigitsAtAHighContrast) {
  const Voxels voxels(VoxelGrid{{160, 320, 1}}, true);
  for (int radius = 20; radius < 60; radius += 3) {
    const auto inside = [&](std::int64_t cell) {
      return (1 + std::tanh(radius - distance(vector_of(voxels.grid.cell_at(cell)), {80, 80, 0}))) / 2;
    };
    const auto exact = [&](std::int64_t cell) { return inside(cell) - voxels.grid.cell_at(cell)[1] / 20.0; };
    const ConductorAt conductor_at = [&](std::int64_t cell, int /*face*/, std::int64_t other) {
      return other < 0
                 ? Conductor()
                 : Conductor{1 / (1 - 0.4995 * (inside(cell) + inside(other))), exact(cell) - exact(other)};
    };
    const std::vector<float> found = solve_conduction(voxels, conductor_at, 1e-4).potentials;
    double error = 0;
    for (int cell = 0; cell < count_of(found); ++cell)
      error = std::max(error, std::abs(found[cell] - found[0] - (exact(cell) - exact(0))));
    EXPECT_LT(error, 0.05) << radius;
    EXPECT_LT(std::abs(found[0]), 20) << radius;
  }
}

}  // namespace
}  // namespace fieldline
