#include "fieldline/geometry/triangle.hpp"

namespace fieldline {

Barycentric barycentric(const Corners& t, Vec3 point) {
  const Vec3 a = t[1] - t[0], b = t[2] - t[0], offset = point - t[0], normal = cross(a, b);
  const double u = dot(cross(offset, b), normal) / dot(normal, normal);
  const double v = dot(cross(a, offset), normal) / dot(normal, normal);
  return {1 - u - v, u, v};
}

Vec3 closest_point_on_segment(Vec3 from, Vec3 to, Vec3 point) {
  const Vec3 along = to - from;
  return from + std::clamp(dot(point - from, along) / dot(along, along), 0.0, 1.0) * along;
}

Vec3 closest_point(const Corners& t, Vec3 point) {
  const Barycentric at = barycentric(t, point);
  if (std::min({at[0], at[1], at[2]}) >= 0) return point_at(t, at);
  Vec3 best = t[0];
  for (int edge = 0; edge < 3; ++edge) {
    const Vec3 candidate = closest_point_on_segment(t[edge], t[(edge + 1) % 3], point);
    if (distance(candidate, point) < distance(best, point)) best = candidate;
  }
  return best;
}

}  // namespace fieldline
