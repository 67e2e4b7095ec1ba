// The SPH equations at a point, in the kernels' units.

#include "particles/sph/context.hpp"
#include "support.hpp"

namespace fieldline::sph {
namespace {

struct Equations : Host {
#include "particles/physics/continuity.h"
#include "particles/physics/momentum.h"
#include "particles/physics/wall.h"
};

using Vec4 = Equations::Vec4;
using Real4 = Equations::Real4;

Real4 separation(Vec3 r) { return {r.x, r.y, r.z, dot(r, r)}; }
Real4 as_neighbor(Vec4 motion) { return {motion.x, motion.y, motion.z, motion.w}; }

constexpr Vec3 apart{0.3, -0.2, 0.5};

TEST(SphEquations, APairPushesEquallyAndViscosityTakesEnergy) {
  const Vec4 one{0.02, 0.05, -0.01, 0.004}, other{-0.03, 0.01, 0.04, 0.007};
  const auto push = [](double friction, Vec4 own, Vec4 neighbor, Vec3 r) {
    return Equations::push_of_fluid(friction, own, as_neighbor(neighbor), separation(r), 1 / norm(r));
  };
  EXPECT_DOUBLE_EQ(push(0.1, one, other, apart), push(0.1, other, one, -apart));
  const Vec3 relative{one.x - other.x, one.y - other.y, one.z - other.z};
  EXPECT_LT((push(0.1, one, other, apart) - push(0, one, other, apart)) * dot(apart, relative), 0);
}

TEST(SphEquations, ARigidRotationNeitherCompressesNorRubs) {
  const Vec3 turn = cross({0.1, 0.4, -0.2}, apart);
  EXPECT_NEAR(
      Equations::push_of_viscosity({turn.x, turn.y, turn.z, 0}, {}, separation(apart), 1 / norm(apart)), 0,
      1e-16);
}

TEST(SphEquations, AHydrostaticDensityDoesNotDiffuseAndCarriesOnIntoAWall) {
  const Vec4 gravity{0.001, 0, -0.003, 0};
  const Real4 r = separation(apart), neighbor{0, 0, 0, 0.01};
  const double hydrostatic = 0.01 + 0.001 * apart.x - 0.003 * apart.z;
  EXPECT_NEAR(Equations::carried_pressure(gravity, neighbor, r), hydrostatic, 1e-17);
  EXPECT_NEAR(Equations::compression_with_diffusion(0.1, gravity, {0, 0, 0, hydrostatic}, neighbor, r), 0,
              1e-17);
  EXPECT_LT(Equations::compression_with_diffusion(0.1, gravity, {0, 0, 0, hydrostatic + 0.001}, neighbor, r),
            0);
}

TEST(SphEquations, TheSlopeIsProportionalToTheDerivativeOfTheWeight) {
  for (const auto& [is_cubic, factor] : {std::pair{0, 20.0}, {1, 3.0}})
    for (const double q : {0.1, 0.4, 0.6, 0.9}) {
      const double fall =
          Equations::smoothing_weight(is_cubic, q - 1e-6) - Equations::smoothing_weight(is_cubic, q + 1e-6);
      EXPECT_NEAR(fall / 2e-6 / q, factor * Equations::smoothing_slope(is_cubic, q, 1 / q), 1e-7) << q;
    }
}

}  // namespace
}  // namespace fieldline::sph
