// Rigid bodies without a fluid, against mechanics.

#include "fieldline/bodies/rigid_body.hpp"

#include "support.hpp"

namespace fieldline::bodies {
namespace {

constexpr Vec3 gravity{0, 0, -9.81};

RigidBody brick() { return {mass_properties(mesh_shape(Box{{0, 0, 0}, {1, 2, 3}}, 10))}; }

void run(Dynamics& dynamics, double duration, Vec3 pull, Load load = {}) {
  for (int step = 0; step < 4000; ++step) dynamics.advance(duration / 4000, pull, {&load, 1}, {});
}

TEST(RigidBody, ABrickHasItsMassAndInertiaWholeAndInSection) {
  const MassProperties whole = brick().properties,
                       section = section_properties(mesh_shape(Box{{0, 0, -1}, {1, 2, 3}}, 10));
  EXPECT_NEAR(whole.mass, 6, 1e-12);
  EXPECT_LT(distance(whole.center, {0.5, 1, 1.5}), 1e-12);
  EXPECT_LT(distance(whole.inertia[0], {6.5, 0, 0}), 1e-12);
  EXPECT_LT(distance(whole.inertia[2], {0, 0, 2.5}), 1e-12);
  EXPECT_NEAR(section.mass, 2, 1e-9);
  EXPECT_NEAR(section.inertia[2].z, 2 * 5.0 / 12, 1e-9);
}

TEST(RigidBody, ATumblingOneKeepsItsAngularMomentumAndFallsFreely) {
  RigidBody body = brick();
  body.spin = {0.3, 4, 0.2};  // near its unstable axis
  Dynamics dynamics({body});
  run(dynamics, 3, gravity);
  const Motion motion = dynamics.present(0);
  const Placement turn = motion.placement_from({});
  const Vec3 own = Placement{turn.axis, -turn.radians, {}, {}}.apply(motion.spin);
  EXPECT_LT(distance(Placement{turn.axis, turn.radians, {}, {}}.apply({6.5 * own.x, 5 * own.y, 2.5 * own.z}),
                     {1.95, 20, 0.5}),
            0.02);
  EXPECT_LT(own.y, 0);
  EXPECT_NEAR(motion.center.z, 1.5 - 9.81 * 4.5, 1e-9);
}

TEST(RigidBody, LocksTakeTheirPartOfALoad) {
  RigidBody body = brick();
  body.is_locked = {true, false, true, true, true, false};
  Dynamics dynamics({body});
  run(dynamics, 2, gravity, {{6, 6, 6}, {5, 5, 5}});
  EXPECT_LT(distance(dynamics.present(0).center, {0.5, 3, 1.5}), 1e-9);
  EXPECT_LT(distance(dynamics.present(0).rotation, {0, 0, 4}), 1e-6);
}

TEST(RigidBody, OnAHingeItSwingsAsAPendulum) {
  RigidBody body = brick();
  body.hinge = {{0.5, 1, 3.5}, {1, 0, 0}};
  body.spin = {0.01, 0, 0};
  body.velocity = {0, 0.02, 0};
  Dynamics dynamics({body});
  const double omega = std::sqrt(6 * 9.81 * 2 / (6.5 + 6 * 4));
  run(dynamics, 2.5 * pi / omega, gravity);
  EXPECT_NEAR(dynamics.present(0).rotation.x * omega, 0.01, 1e-5);
  EXPECT_NEAR(distance(dynamics.present(0).center, {0.5, 1, 3.5}), 2, 1e-9);
}

TEST(RigidBody, OnASpringAndADamperItRingsDown) {
  RigidBody body = brick();
  body.tethers = {{{0.5, 1, 5}, {0.5, 1, 1.5}, 3.5, 6 * 25, 6 * 0.6}};
  body.velocity = {0, 0, 1};
  Dynamics dynamics({body});
  run(dynamics, 3, {});
  const double omega = std::sqrt(25 - 0.09);
  EXPECT_NEAR(dynamics.present(0).center.z, 1.5 + std::exp(-0.9) * std::sin(3 * omega) / omega, 1e-4);
}

TEST(Tether, AChainHangsAsACatenaryAndLiesOnTheBed) {
  // With a horizontal pull of 5 weights of a metre, 4 m along x of it hang.
  const double hanging = 5 * std::sinh(0.8);
  const Tether chain{{}, {}, 3 + hanging, 1e10, 0, {0, 0, -10}};
  const double height = 5 * (std::cosh(0.8) - 1);
  EXPECT_LT(distance(chain.force_at({0.6 * 7, 0.8 * 7, height}, {}), {-30, -40, -10 * hanging}), 1e-3);
  EXPECT_LT(distance(chain.force_at({1, 0, 2}, {}), {0, 0, -20}), 1e-3);
}

}  // namespace
}  // namespace fieldline::bodies
