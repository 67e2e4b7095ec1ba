#pragma once

#include <array>

#include "fieldline/base/vec3.hpp"

namespace fieldline {

using Corners = std::array<Vec3, 3>;
using Barycentric = std::array<double, 3>;

inline constexpr Barycentric middle_of_triangle{1.0 / 3, 1.0 / 3, 1.0 / 3};

/// Along the normal by the right-hand rule, and as long as the area.
inline Vec3 area_vector(const Corners& t) { return 0.5 * cross(t[1] - t[0], t[2] - t[0]); }
inline double area(const Corners& t) { return norm(area_vector(t)); }
inline Vec3 unit_normal(const Corners& t) { return normalized(area_vector(t)); }
inline Vec3 point_at(const Corners& t, const Barycentric& at) {
  return t[0] + at[1] * (t[1] - t[0]) + at[2] * (t[2] - t[0]);
}
inline Vec3 centroid(const Corners& t) { return point_at(t, middle_of_triangle); }

/// Edge k runs from corner k to corner k + 1.
inline double edge_length(const Corners& t, int edge) { return distance(t[edge], t[(edge + 1) % 3]); }
inline double longest_edge(const Corners& t) {
  return std::max({edge_length(t, 0), edge_length(t, 1), edge_length(t, 2)});
}
/// The smallest altitude.
inline double width(const Corners& t) { return 2 * area(t) / longest_edge(t); }
/// The distance from the centroid to the farthest corner.
inline double radius(const Corners& t) {
  const Vec3 center = centroid(t);
  return std::max({distance(t[0], center), distance(t[1], center), distance(t[2], center)});
}

/// The four similar triangles between the corners and the middles of the edges.
inline std::array<Corners, 4> quarters(const Corners& t) {
  const Corners m{0.5 * (t[0] + t[1]), 0.5 * (t[1] + t[2]), 0.5 * (t[2] + t[0])};
  return {{{t[0], m[0], m[2]}, {t[1], m[1], m[0]}, {t[2], m[2], m[1]}, m}};
}

/// Of the projection of `point` on the triangle's plane.
[[nodiscard]] Barycentric barycentric(const Corners& t, Vec3 point);
[[nodiscard]] Vec3 closest_point_on_segment(Vec3 from, Vec3 to, Vec3 point);
[[nodiscard]] Vec3 closest_point(const Corners& t, Vec3 point);

}  // namespace fieldline
