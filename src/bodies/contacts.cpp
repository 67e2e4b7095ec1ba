#include "fieldline/bodies/contacts.hpp"

namespace fieldline::bodies {
namespace {

/// Near z = 0 it is then a prism.
SurfaceMesh stretched_along_z(SurfaceMesh surface) {
  for (Vec3& vertex : surface.vertices) vertex.z *= 1e4;
  return surface;
}

std::vector<Vec3> points_on(const SurfaceMesh& surface, bool is_planar, double spacing) {
  std::vector<Vec3> points;
  const auto add_line = [&](Vec3 from, Vec3 to) {
    const int parts = std::max(1, static_cast<int>(std::ceil(distance(from, to) / spacing)));
    for (int n = 0; n < parts; ++n) points.push_back(from + 1.0 * n / parts * (to - from));
  };
  if (is_planar) {
    for (const auto& [from, to] : section_of(surface)) add_line(from, to);
    return points;
  }
  points = surface.vertices;
  for (int triangle = 0; triangle < surface.triangle_count(); ++triangle) {
    const auto [a, b, c] = surface.corners(triangle);
    const int rows = static_cast<int>(std::max({distance(a, b), distance(b, c), distance(c, a)}) / spacing);
    for (int row = 0; row < rows; ++row)
      add_line(a + 1.0 * row / rows * (c - a), b + 1.0 * row / rows * (c - b));
  }
  return points;
}

}  // namespace

Collider::Collider(const SurfaceMesh& surface, bool is_container, bool is_planar,
                   std::optional<double> spacing)
    : surface_(is_planar ? stretched_along_z(surface) : surface),
      query_(surface_),
      is_container_(is_container) {
  if (spacing) points_ = points_on(surface, is_planar, *spacing);
}

std::vector<Contact> Collider::contacts_with(const Collider& other, const Pose& pose, const Pose& others,
                                             double margin, const std::vector<bool>& is_spared) const {
  std::vector<Contact> contacts;
  // The last point that was looked at clears a ball around it.
  Vec3 cleared;
  double clearance = 0;
  for (std::size_t n = 0; n < points_.size(); ++n) {
    const Vec3 own = points_[n];
    if (distance(own, cleared) < clearance || (!is_spared.empty() && is_spared[n])) continue;
    const Vec3 point = pose.placement.apply(own), there = others.placement.undo(point);
    const SurfaceQuery::Nearest nearest = other.query_.nearest(there);
    cleared = own;
    clearance = nearest.distance - margin;
    if (clearance > 0) continue;
    const auto [a, b, c] = other.surface_.corners(nearest.triangle);
    const double outward = other.is_container_ ? -1 : 1;
    Vec3 normal = outward * normalized(cross(b - a, c - a));
    // Beside an edge the way to the nearest point is the normal.
    if (nearest.distance > 1e-6 * margin)
      normal = (other.query_.contains(there) ? -outward : outward) * normalized(there - nearest.point);
    Contact& contact = contacts.emplace_back(
        Contact{pose.body.value(), point, others.placement.apply(there + normal) - point,
                dot(there - nearest.point, normal), others.velocity_at(point)});
    if (others.body) contact.other = *others.body;
  }
  return contacts;
}

}  // namespace fieldline::bodies
