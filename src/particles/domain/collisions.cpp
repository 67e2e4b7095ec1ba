#include "particles/domain/collisions.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline::sph {

Collisions::Collisions(const Basin& basin) : basin_(basin) {
  if (std::ranges::none_of(basin.bodies, [](const Body& body) { return body.free.has_value(); })) return;
  for (const auto& [body, surface, is_container] : basin.solids)
    solids_.push_back({body,
                       {surface, is_container, basin.dimensions == 2,
                        basin.bodies[body].free ? std::optional(basin.spacing.x) : std::nullopt},
                       bounding_box(surface.vertices)});
  const double size = basin.box.diagonal();
  for (int face = 0; face < 2 * basin.dimensions; ++face) {
    if (basin.grid.is_periodic[face / 2] || basin.is_open(face)) continue;
    Box wall{basin.box.lower - 1e3 * Vec3{size, size, size}, basin.box.upper + 1e3 * Vec3{size, size, size}};
    (face % 2 == 0 ? wall.max : wall.min)[face / 2] =
        (face % 2 == 0 ? basin.box.lower : basin.box.upper)[face / 2];
    solids_.push_back({0, {mesh_shape(wall, 1e4 * size), false, false, std::nullopt}, std::nullopt});
  }
  for (int own = 0; own < count_of(solids_); ++own)
    for (int other = 0; other < count_of(solids_); ++other)
      if (basin.bodies[solids_[own].body].free && solids_[own].body != solids_[other].body)
        add_pair(own, other);
}

void Collisions::add_pair(int own, int other) {
  const bodies::Collider &collider = solids_[own].collider, &obstacle = solids_[other].collider;
  const bodies::RigidBody& body = basin_.bodies[solids_[own].body].free.value();
  const bodies::Collider::Pose start{{}, [](Vec3) { return Vec3(); }, 0};
  Pair& pair = pairs_.emplace_back(Pair{own, other});
  std::vector<bodies::Contact> deep = collider.contacts_with(obstacle, start, start, basin_.support);
  std::erase_if(deep, [&](const bodies::Contact& one) { return one.gap > -basin_.spacing.x / 4; });
  if (deep.empty()) return;
  const auto radius_of = [&](Vec3 point) {
    return body.hinge ? norm(cross(point - body.hinge->center, body.hinge->axis)) : 0;
  };

  const auto is_guided = [&](const bodies::Contact& one) {
    return body
        .is_locked[std::ranges::max(indices(3), {}, [&](int axis) { return std::abs(one.normal[axis]); })];
  };
  if (!body.hinge && 2 * std::ranges::count_if(deep, is_guided) <= std::ssize(deep) && !overlap)
    overlap = {solids_[own].body, deep[0].point};
  // All that turns within the same circle may dip into it too.
  double radius = -1;
  for (const Vec3& point : collider.points())
    if (pair.is_spared.emplace_back(obstacle.holds(point)) && body.hinge)
      radius = std::max(radius, radius_of(point) + basin_.spacing.x);
  for (std::size_t n = 0; n < pair.is_spared.size(); ++n)
    if (radius_of(collider.points()[n]) < radius) pair.is_spared[n] = true;
}

std::optional<int> Collisions::index_in_dynamics(int body) const {
  if (!basin_.bodies[body].free) return std::nullopt;
  return static_cast<int>(std::count_if(basin_.bodies.begin(), basin_.bodies.begin() + body,
                                        [](const Body& one) { return one.free.has_value(); }));
}

std::vector<bodies::Contact> Collisions::find(const std::function<Pose(int)>& pose_of) const {
  const auto poses = transformed(solids_, [&](const Solid& solid) {
    const Body& body = basin_.bodies[solid.body];
    const Pose pose = pose_of(solid.body);
    const Vec3 start = body.start().apply(basin_.anchor_of(body));
    return bodies::Collider::Pose{
        {pose.turn.axis, pose.turn.radians, start, pose.anchor - start},
        [pose](Vec3 point) { return pose.velocity + cross(pose.spin, point - pose.anchor); },
        index_in_dynamics(solid.body)};
  });
  const Vec3 period = basin_.box.upper - basin_.box.lower;
  std::vector<bodies::Contact> contacts;
  for (const auto& [own, other, is_spared] : pairs_) {
    // The two images along each periodic axis that lie on either side of it.
    Index3 images{1, 1, 1};
    Vec3 first;
    for (int axis = 0; axis < basin_.dimensions && solids_[other].extent; ++axis) {
      if (!basin_.grid.is_periodic[axis]) continue;
      const auto middle = [&](int solid) {
        return poses[solid].placement.apply(solids_[solid].extent.value().center())[axis];
      };
      images[axis] = 2;
      first[axis] = std::floor((middle(own) - middle(other)) / period[axis]);
    }
    for_each_site(images, [&, own = own, other = other, &is_spared = is_spared](const Index3& image) {
      Vec3 shift;
      for (int axis = 0; axis < 3; ++axis) shift[axis] = (first[axis] + image[axis]) * period[axis];
      bodies::Collider::Pose moved = poses[other];
      moved.placement.translation = moved.placement.translation + shift;
      moved.velocity_at = [&](Vec3 point) { return poses[other].velocity_at(point - shift); };
      // No body goes as far as this margin in a step.
      for (bodies::Contact contact : solids_[own].collider.contacts_with(
               solids_[other].collider, poses[own], moved, basin_.support / 8, is_spared)) {
        contact.image = shift;
        contacts.push_back(contact);
      }
    });
  }
  return contacts;
}

std::optional<Overlap> find_overlap(const Model& model) { return Collisions(*model.basin).overlap; }

}  // namespace fieldline::sph
