#pragma once

// Rigid bodies that forces move, for any method that finds those of a fluid. SI units; in two dimensions, per
// metre of depth.

#include <functional>
#include <optional>
#include <variant>

#include "fieldline/bodies/tether.hpp"
#include "fieldline/geometry/shapes.hpp"

namespace fieldline::bodies {

struct Load {
  Vec3 force, torque;
};
inline Load operator+(const Load& a, const Load& b) { return {a.force + b.force, a.torque + b.torque}; }

struct MassProperties {
  double mass = 0;
  Vec3 center = {};
  std::array<Vec3, 3> inertia = {};  ///< about the centre, by rows
};

/// Of a unit density within a closed surface that faces outward.
[[nodiscard]] MassProperties mass_properties(const SurfaceMesh& surface);
/// The same for its section at z = 0, which turns about z alone.
[[nodiscard]] MassProperties section_properties(const SurfaceMesh& surface);

/// An axis that is fixed in space, with a spring and a damper about it.
struct Hinge {
  Vec3 center, axis;
  double stiffness = 0, damping = 0;
};

/// As it stands at the start.
struct RigidBody {
  MassProperties properties;
  /// The translations along x, y and z, and the rotations about them.
  std::array<bool, 6> is_locked = {};
  std::optional<Hinge> hinge = {};
  std::vector<Tether> tethers = {};
  Vec3 velocity = {}, spin = {};
  double friction = 0.3;  ///< Coulomb's, at its contacts
};

/// A bound on the angular frequency and the rate of decay that its springs and dampers give a body.
[[nodiscard]] double highest_rate(const RigidBody& body);

/// Of the centre of mass.
struct Motion {
  Vec3 center, velocity, acceleration;
  Vec3 rotation;  ///< since the start: the axis times the angle, which goes on past half a turn
  Vec3 spin, spin_rate;

  [[nodiscard]] Placement placement_from(Vec3 start) const;
  [[nodiscard]] Vec3 velocity_at(Vec3 point) const { return velocity + cross(spin, point - center); }
};

/// A point of a body near another solid.
struct Contact {
  int body;
  Vec3 point, normal;             ///< out of the other solid
  double gap;                     ///< negative within that
  std::variant<Vec3, int> other;  ///< its velocity there, or its index if it is free too
  Vec3 image = {};                ///< by which that other is shifted, along periodic axes
};

/// Steps by the leapfrog scheme, with velocities in the middle of the steps.
class Dynamics {
 public:
  explicit Dynamics(std::vector<RigidBody> bodies);

  /// With the loads about their centres, as they are before the step. Contacts take all the speed of an
  /// impact.
  void advance(double step, Vec3 gravity, std::span<const Load> loads, std::span<const Contact> contacts);

  [[nodiscard]] const std::vector<RigidBody>& bodies() const { return bodies_; }
  /// With the velocities carried to the end of the last step.
  [[nodiscard]] Motion present(int body) const;
  /// What each tether of a body pulls with.
  [[nodiscard]] std::vector<double> tensions(int body) const;
  /// The highest angular frequency with which the pull of one of them is changing or about to, as where a
  /// line snaps taut. It is at most the `highest_rate` of the body.
  [[nodiscard]] double snap_rate(int body) const;

  // The state.
  std::vector<Motion> motions;
  double last_step = 0;

 private:
  [[nodiscard]] Load restraint_on(int body) const;
  [[nodiscard]] std::pair<Vec3, Vec3> pull_of(int body, const Tether& tether) const;

  std::vector<RigidBody> bodies_;
};

}  // namespace fieldline::bodies
