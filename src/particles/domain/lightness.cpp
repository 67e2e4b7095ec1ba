#include "fieldline/geometry/shells.hpp"
#include "fieldline/particles/basin.hpp"

namespace fieldline::sph {

double Basin::densest_fluid_for(const bodies::RigidBody& body, SurfaceMesh surface) const {
  constexpr double least_body_mass = 0.1;  // as a layer of fluid on its surface, in supports
  orient_shells(surface);
  std::vector<std::pair<Vec3, Vec3>> parts;  // a point of the surface, and the area there
  const auto add_edge = [&](Vec3 from, Vec3 to) {
    for (const double at : {0.211, 0.789})
      parts.emplace_back(from + at * (to - from), cross(to - from, {0, 0, 0.5}));
  };
  for (int triangle = 0; dimensions == 3 && triangle < surface.triangle_count(); ++triangle) {
    const auto [a, b, c] = surface.corners(triangle);
    for (const Vec3& ends : {a + b, b + c, c + a}) parts.emplace_back(ends / 2, cross(b - a, c - a) / 6);
  }
  if (dimensions == 2)
    for (const auto& [from, to] : section_of(surface)) add_edge(from, to);
  const auto& [mass, center, inertia] = body.properties;
  double lightest = 0;
  for (int freedom = 0; freedom < 6; ++freedom) {
    Vec3 velocity, spin;
    (freedom < 3 ? velocity : spin)[freedom % 3] = 1;
    if (body.hinge) velocity = cross(spin = body.hinge->axis, center - body.hinge->center);
    if (!body.hinge && body.is_locked[freedom]) continue;
    double swept = 0;
    for (const auto& [point, area] : parts)
      if (area != Vec3())
        swept += std::pow(dot(velocity + cross(spin, point - center), area), 2) / norm(area);
    const double own = mass * dot(velocity, velocity) +
                       dot(spin, {dot(inertia[0], spin), dot(inertia[1], spin), dot(inertia[2], spin)});
    lightest = std::max(lightest, least_body_mass * support * swept / own);
  }
  return 1 / lightest;
}

}  // namespace fieldline::sph
