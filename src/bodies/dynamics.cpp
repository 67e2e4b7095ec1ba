#include <Eigen/Dense>
#include <utility>

#include "fieldline/base/numbers.hpp"
#include "fieldline/bodies/rigid_body.hpp"

namespace fieldline::bodies {
namespace {

/// A velocity and a spin, or a force and a torque.
using Six = Eigen::Matrix<double, 6, 1>;
using SixBySix = Eigen::Matrix<double, 6, 6>;

Six six_of(Vec3 a, Vec3 b) { return (Six() << a.x, a.y, a.z, b.x, b.y, b.z).finished(); }
Vec3 half_of(const Six& six, int first) { return {six[first], six[first + 1], six[first + 2]}; }

Eigen::Quaterniond quaternion_of(Vec3 rotation) {
  const Vec3 part = rotation == Vec3() ? Vec3() : std::sin(norm(rotation) / 2) * normalized(rotation);
  return {std::cos(norm(rotation) / 2), part.x, part.y, part.z};
}

/// Of the rotation vectors that give the result, the nearest to the sum of the two.
Vec3 turned_further(Vec3 rotation, Vec3 by) {
  if (norm(cross(rotation, by)) <= 1e-12 * norm(rotation) * norm(by)) return rotation + by;
  const Eigen::AngleAxisd turn(quaternion_of(by) * quaternion_of(rotation));
  const Vec3 axis{turn.axis().x(), turn.axis().y(), turn.axis().z()};
  const double near = dot(rotation + by, axis);
  return (near + std::remainder(turn.angle() - near, 2 * pi)) * axis;
}

SixBySix mass_matrix(const RigidBody& body, const Motion& motion) {
  SixBySix matrix = body.properties.mass * SixBySix::Identity();
  for (int n = 0; n < 9; ++n) matrix(3 + n / 3, 3 + n % 3) = body.properties.inertia[n / 3][n % 3];
  const Eigen::Matrix3d turn = quaternion_of(motion.rotation).toRotationMatrix();
  matrix.bottomRightCorner<3, 3>() = turn * matrix.bottomRightCorner<3, 3>() * turn.transpose();
  return matrix;
}

/// From an impulse to the change of the velocity, within the freedom that the body has.
SixBySix mobility_of(const RigidBody& body, const Motion& motion, const SixBySix& mass) {
  if (body.hinge) {
    const Six way = six_of(cross(body.hinge->axis, motion.center - body.hinge->center), body.hinge->axis);
    return way * way.transpose() / way.dot(mass * way);
  }
  SixBySix free = SixBySix::Zero();
  for (int n = 0; n < 6; ++n) free(n, n) = body.is_locked[n] ? 0 : 1;
  return free * SixBySix(free * mass * free + SixBySix::Identity() - free).inverse();
}

struct Kinetics {
  Six velocity;
  SixBySix mobility;
};

/// The speed of a contact along one direction, and the impulse that it has passed there.
class ContactRow {
 public:
  ContactRow(const Contact& contact, Vec3 direction, std::span<const Motion> motions,
             std::span<Kinetics> all) {
    const auto add = [&](int body, Vec3 point, Vec3 along) {
      const Six way = six_of(along, cross(point - motions[body].center, along));
      sides_.push_back({&all[body].velocity, way, all[body].mobility * way});
      mobility_ += way.dot(sides_.back().response);
    };
    add(contact.body, contact.point, direction);
    if (const int* const other = std::get_if<int>(&contact.other))
      add(*other, contact.point - contact.image, -direction);
    else
      passing_ = dot(std::get<Vec3>(contact.other), direction);
    // It has no freedom there.
    if (mobility_ <= 1e-9 * all[contact.body].mobility.trace()) sides_.clear();
  }

  void steer_to(double speed, double least_impulse, double most_impulse) {
    if (sides_.empty()) return;
    speed += passing_;
    for (const Side& side : sides_) speed -= side.way.dot(*side.velocity);
    const double before =
        std::exchange(impulse, std::clamp(impulse + speed / mobility_, least_impulse, most_impulse));
    for (const Side& side : sides_) *side.velocity += (impulse - before) * side.response;
  }

  double impulse = 0;

 private:
  struct Side {
    Six* velocity;
    Six way, response;
  };

  std::vector<Side> sides_;
  double mobility_ = 0, passing_ = 0;
};

/// By sequential impulses (Catto 2005). A gap may close within the step, and an overlap opens within a
/// hundred.
void resolve_contacts(std::span<const Contact> contacts, double step, const Dynamics& dynamics,
                      std::span<Kinetics> all) {
  std::vector<ContactRow> rows;
  for (const Contact& contact : contacts) {
    const Vec3 tangent = perpendicular(contact.normal);
    for (const Vec3& direction : {contact.normal, tangent, cross(contact.normal, tangent)})
      rows.emplace_back(contact, direction, dynamics.motions, all);
  }
  for (int round = 0; round < 30; ++round)
    for (std::size_t n = 0; n < contacts.size(); ++n) {
      const double gap = contacts[n].gap;
      rows[3 * n].steer_to(-(gap > 0 ? gap : gap / 100) / step, 0, Bounds::infinity);
      const double grip = dynamics.bodies()[contacts[n].body].friction * rows[3 * n].impulse;
      for (const int k : {1, 2}) rows[3 * n + k].steer_to(0, -grip, grip);
    }
}

}  // namespace

double highest_rate(const RigidBody& body) {
  if (body.tethers.empty() && !body.hinge) return 0;
  const Motion start{body.properties.center, {}, {}, {}, {}, {}};
  const SixBySix mobility = mobility_of(body, start, mass_matrix(body, start));
  const double turning = mobility.bottomRightCorner<3, 3>().trace();
  double squared = body.hinge ? body.hinge->stiffness * turning : 0,
         decay = body.hinge ? body.hinge->damping * turning : 0;
  for (const Tether& tether : body.tethers) {
    const double of_end =
        1 / body.properties.mass + std::pow(distance(tether.point, start.center), 2) * turning;
    squared += tether.stiffness * of_end;
    decay += tether.damping * of_end;
  }
  return std::sqrt(squared) + 2 * decay;
}

Placement Motion::placement_from(Vec3 start) const {
  return {rotation == Vec3() ? Vec3{0, 0, 1} : normalized(rotation), norm(rotation), start, center - start};
}

Dynamics::Dynamics(std::vector<RigidBody> bodies) : bodies_(std::move(bodies)) {
  for (const RigidBody& body : bodies_)
    motions.push_back({body.properties.center, body.velocity, {}, {}, body.spin, {}});
}

Motion Dynamics::present(int body) const {
  Motion motion = motions[body];
  motion.velocity = motion.velocity + last_step / 2 * motion.acceleration;
  motion.spin = motion.spin + last_step / 2 * motion.spin_rate;
  return motion;
}

std::pair<Vec3, Vec3> Dynamics::pull_of(int body, const Tether& tether) const {
  const Motion motion = present(body);
  const Vec3 end = motion.placement_from(bodies_[body].properties.center).apply(tether.point);
  return {end, tether.force_at(end, motion.velocity_at(end))};
}

std::vector<double> Dynamics::tensions(int body) const {
  std::vector<double> found;
  for (const Tether& tether : bodies_[body].tethers) {
    const auto [end, force] = pull_of(body, tether);
    found.push_back(dot(force, end - tether.anchor) > 0 ? -norm(force) : norm(force));
  }
  return found;
}

double Dynamics::snap_rate(int body) const {
  double highest = 0;
  const Motion motion = present(body);
  const double rate = highest_rate(bodies_[body]);
  if (rate == 0) return 0;
  for (const Tether& tether : bodies_[body].tethers) {
    // The second difference of the pull along the way of its end, over a radian of that rate.
    const auto [end, pull] = pull_of(body, tether);
    const Vec3 velocity = motion.velocity_at(end), arm = end - motion.center;
    const Vec3 bend =
        (motion.acceleration + cross(motion.spin_rate, arm) + cross(motion.spin, cross(motion.spin, arm))) /
        (2 * rate * rate);
    const Vec3 before = tether.force_at(end - velocity / rate + bend, velocity),
               after = tether.force_at(end + velocity / rate + bend, velocity);
    if (const double most = std::max({norm(before), norm(pull), norm(after)}); most > 0)
      highest = std::max(highest, rate * std::sqrt(std::min(norm(before - 2 * pull + after) / most, 1.0)));
  }
  return highest;
}

Load Dynamics::restraint_on(int body) const {
  const Motion motion = present(body);
  Load load;
  for (const Tether& tether : bodies_[body].tethers) {
    const auto [end, force] = pull_of(body, tether);
    load = load + Load{force, cross(end - motion.center, force)};
  }
  if (const std::optional<Hinge>& hinge = bodies_[body].hinge)
    load.torque = load.torque - hinge->stiffness * motion.rotation - hinge->damping * motion.spin;
  return load;
}

void Dynamics::advance(double step, Vec3 gravity, std::span<const Load> loads,
                       std::span<const Contact> contacts) {
  const double kick = (last_step + step) / 2;
  std::vector<Kinetics> all;
  for (int n = 0; n < count_of(bodies_); ++n) {
    const Motion& motion = motions[n];
    const SixBySix mass = mass_matrix(bodies_[n], motion), mobility = mobility_of(bodies_[n], motion, mass);
    const Load load = loads[n] + restraint_on(n);
    const Vec3 spin = present(n).spin, gyroscopic = cross(spin, half_of(mass * six_of({}, spin), 3));
    Six velocity = six_of(motion.velocity, motion.spin);
    if (const std::optional<Hinge>& hinge = bodies_[n].hinge; hinge && last_step > 0)
      velocity = six_of(cross(motion.spin, motion.center - hinge->center), motion.spin);
    const Six force = six_of(load.force + bodies_[n].properties.mass * gravity, load.torque - gyroscopic);
    all.push_back({mobility * (mass * velocity + kick * force), mobility});
  }
  resolve_contacts(contacts, step, *this, all);
  for (int n = 0; n < count_of(bodies_); ++n) {
    const RigidBody& body = bodies_[n];
    Motion& motion = motions[n];
    const Vec3 velocity = half_of(all[n].velocity, 0), spin = half_of(all[n].velocity, 3);
    motion.acceleration = (velocity - std::exchange(motion.velocity, velocity)) / kick;
    motion.spin_rate = (spin - std::exchange(motion.spin, spin)) / kick;
    motion.rotation = turned_further(motion.rotation, step * spin);
    motion.center =
        body.hinge
            ? Placement{body.hinge->axis, dot(motion.rotation, body.hinge->axis), body.hinge->center, {}}
                  .apply(body.properties.center)
            : motion.center + step * velocity;
  }
  last_step = step;
}

}  // namespace fieldline::bodies
