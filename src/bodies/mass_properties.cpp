#include "fieldline/bodies/rigid_body.hpp"

namespace fieldline::bodies {
namespace {

/// Sums over the simplices between the origin and the parts of a boundary.
class SimplexSums {
 public:
  explicit SimplexSums(Vec3 origin) : origin_(origin) {}

  void add(double size, std::span<const Vec3> corners) {
    const auto count = static_cast<double>(corners.size() + 1);
    Vec3 sum;
    for (const Vec3& corner : corners) {
      sum = sum + corner;
      add_square(size / (count * (count + 1)), corner);
    }
    add_square(size / (count * (count + 1)), sum);
    size_ += size;
    first_ = first_ + size / count * sum;
  }

  [[nodiscard]] MassProperties properties() {
    add_square(-1 / size_, first_);
    MassProperties found{size_, origin_ + first_ / size_};
    for (int axis = 0; axis < 3; ++axis) {
      found.inertia[axis] = -second_[axis];
      found.inertia[axis][axis] += second_[0].x + second_[1].y + second_[2].z;
    }
    return found;
  }

 private:
  void add_square(double factor, Vec3 v) {
    for (int axis = 0; axis < 3; ++axis) second_[axis] = second_[axis] + factor * v[axis] * v;
  }

  Vec3 origin_, first_;
  double size_ = 0;
  std::array<Vec3, 3> second_;
};

}  // namespace

MassProperties mass_properties(const SurfaceMesh& surface) {
  const Vec3 origin = bounding_box(surface.vertices).center();
  SimplexSums sums(origin);
  for (int triangle = 0; triangle < surface.triangle_count(); ++triangle) {
    Corners corners = surface.corners(triangle);
    for (Vec3& corner : corners) corner = corner - origin;
    sums.add(dot(corners[0], cross(corners[1], corners[2])) / 6, corners);
  }
  return sums.properties();
}

MassProperties section_properties(const SurfaceMesh& surface) {
  Vec3 origin = bounding_box(surface.vertices).center();
  origin.z = 0;
  SimplexSums sums(origin);
  for (const std::array<Vec3, 2>& ends : section_of(surface)) {
    const std::array edge{ends[0] - origin, ends[1] - origin};
    sums.add(cross(edge[0], edge[1]).z / 2, edge);
  }
  return sums.properties();
}

}  // namespace fieldline::bodies
