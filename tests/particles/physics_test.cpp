// The SPH equations at a point, in the kernels' units.

#include "particles/sph/context.hpp"
#include "support.hpp"

namespace fieldline::sph {
namespace {

struct Equations : Host {
#define SPH_PLANAR 0
#include "particles/physics/continuity.h"
#include "particles/physics/wall.h"
#undef SPH_PLANAR
};

using Vec4 = Equations::Vec4;
using Real4 = Equations::Real4;
using Tensor = Equations::Tensor;

constexpr Real4 apart{0.3, -0.2, 0.5, 0.38};
constexpr Tensor diagonal(double x, double y, double z) { return {{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, z, 0}}; }

/// Between two particles without pressure, in a velocity of this gradient.
double viscous_push(Equations::Viscosities viscosities, Tensor gradient) {
  const Tensor stress = Equations::stress_of(viscosities, 0, diagonal(1, 1, 1), gradient);
  Equations::MomentumSums sums{};
  Equations::add_push(&sums, viscosities,
                      {Equations::spread(stress.x), Equations::spread(stress.y), Equations::spread(stress.z)},
                      Equations::spread(Equations::applied(gradient, {apart.x, apart.y, apart.z, 0})), apart,
                      1);
  const Vec4 push = Equations::plus_scaled(Equations::total_of(sums.push), 1,
                                           Equations::applied(stress, Equations::total_of(sums.gradient)));
  return std::hypot(push.x, push.y, push.z);
}

TEST(SphEquations, TheArtificialViscositySparesALinearVelocityAndTheLaminarOneARotation) {
  constexpr Tensor shear{{0.1, 0.7, 0, 0}, {0.2, -0.3, 0.4, 0}, {0, 0.5, 0.2, 0}};
  constexpr Tensor turn{{0, 0.2, 0.4, 0}, {-0.2, 0, -0.1, 0}, {-0.4, 0.1, 0, 0}};
  EXPECT_LT(viscous_push({0, 1, 0}, shear), 1e-15);
  EXPECT_LT(viscous_push({1, 0, 0}, turn), 1e-15);
  EXPECT_GT(viscous_push({1, 0, 0}, shear), 0.1);
}

TEST(SphEquations, ADensityThatBalancesTheAccelerationDoesNotDiffuse) {
  const Vec4 gravity{0.001, 0, -0.003, 0}, acceleration{0.002, 0.001, 0, 0};
  const double step = Equations::along(Equations::plus_scaled(gravity, -1, acceleration), apart);
  const auto rate = [&](double difference) {
    return Equations::density_step_to(Equations::plus_scaled(gravity, -0.5, acceleration), difference,
                                      Equations::spread(acceleration), apart);
  };
  EXPECT_NEAR(rate(step), 0, 1e-17);
  EXPECT_LT(rate(step + 0.001), 0);
}

TEST(SphEquations, TheCorrectionRestoresGradientsAtTheSurfaceAloneAndIsBounded) {
  const Tensor surface = Equations::gradient_correction(diagonal(0.72, 0.72, 0.5));
  EXPECT_NEAR(surface.x.x * 0.72, 1, 0.01);
  EXPECT_NEAR(surface.z.z * 0.5, 1, 0.12);
  EXPECT_EQ(Equations::gradient_correction(diagonal(1.03, 0.96, 0.98)).y.y, 1);
  for (int tenth = 0; tenth <= 10; ++tenth)
    EXPECT_LT(Equations::gradient_correction(diagonal(0.3, 0.3, 0.1 * tenth)).z.z, 2);
}

TEST(SphEquations, ACeilingDoesNotHoldADropAndAWallDoesNotBrakeIt) {
  const Vec4 gravity{0, 0, -0.01, 0};
  const auto gradient_in = [&](Tensor moments, Vec4 sum) {
    const Equations::NearWall wall = Equations::near_wall_of(moments, sum, diagonal(0, 0, 0));
    return Equations::pressure_gradient_in_wall(&wall, 0, {}, gravity).z;
  };
  EXPECT_NEAR(gradient_in(diagonal(0.28, 0.28, 0.5), {0, 0, -1.2, 3.4}), 0, 1e-15);
  EXPECT_NEAR(gradient_in(diagonal(0.5, 0.28, 0.28), {1.2, 0, 0, 3.4}), 0, 1e-15);
  EXPECT_NEAR(gradient_in(diagonal(0.28, 0.28, 0.5), {0, 0, 1.2, 3.4}), -0.01, 1e-4);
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
