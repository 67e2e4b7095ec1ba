#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace fieldline {

struct Vec3 {
  double x = 0, y = 0, z = 0;

  double operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  double& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  friend bool operator==(const Vec3&, const Vec3&) = default;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
inline Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
inline Vec3 operator/(Vec3 a, double s) { return {a.x / s, a.y / s, a.z / s}; }
inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double norm(Vec3 a) { return std::sqrt(dot(a, a)); }
inline double distance(Vec3 a, Vec3 b) { return norm(a - b); }
inline Vec3 normalized(Vec3 a) { return a / norm(a); }
inline bool is_finite(Vec3 a) { return std::isfinite(a.x) && std::isfinite(a.y) && std::isfinite(a.z); }

/// A unit vector at right angles to `axis`: the part of x that is, or of y where `axis` lies close to x.
inline Vec3 perpendicular(Vec3 axis) {
  const Vec3 unit = normalized(axis);
  const Vec3 seed = std::abs(unit.x) < 0.9 ? Vec3{1, 0, 0} : Vec3{0, 1, 0};
  return normalized(seed - dot(seed, unit) * unit);
}

/// An axis-aligned box, empty until a point is added.
struct Bounds {
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  Vec3 lower{infinity, infinity, infinity};
  Vec3 upper{-infinity, -infinity, -infinity};

  void add(const Bounds& b) {
    lower = {std::min(lower.x, b.lower.x), std::min(lower.y, b.lower.y), std::min(lower.z, b.lower.z)};
    upper = {std::max(upper.x, b.upper.x), std::max(upper.y, b.upper.y), std::max(upper.z, b.upper.z)};
  }
  void add(Vec3 point) { add(Bounds{point, point}); }
  [[nodiscard]] Vec3 center() const { return 0.5 * (lower + upper); }
  [[nodiscard]] double diagonal() const { return distance(lower, upper); }
};

/// Corner k has the upper bound along the axes whose bits it has.
[[nodiscard]] inline Vec3 corner_of(const Bounds& box, int k) {
  return {((k & 1) != 0 ? box.upper : box.lower).x, ((k & 2) != 0 ? box.upper : box.lower).y,
          ((k & 4) != 0 ? box.upper : box.lower).z};
}

/// Zero where the boxes touch or overlap.
inline double distance_squared(const Bounds& a, const Bounds& b) {
  const Vec3 above = a.lower - b.upper, below = b.lower - a.upper;
  const Vec3 gap{std::max(std::max(above.x, below.x), 0.0), std::max(std::max(above.y, below.y), 0.0),
                 std::max(std::max(above.z, below.z), 0.0)};
  return dot(gap, gap);
}

[[nodiscard]] inline Bounds bounding_box(std::span<const Vec3> points) {
  Bounds bounds;
  for (const Vec3& point : points) bounds.add(point);
  return bounds;
}

}  // namespace fieldline
