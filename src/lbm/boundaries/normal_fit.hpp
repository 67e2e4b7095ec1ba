#pragma once

#include <Eigen/Core>

#include "fieldline/base/vec3.hpp"

namespace fieldline::lbm {

/// A linear fit to the normals of a piece of a surface. It is constant along a direction in which they span
/// much less than a cell.
class NormalFit {
 public:
  /// `place` is in cells.
  void add(Vec3 place, Vec3 normal, double weight);
  /// Along the surface.
  [[nodiscard]] Eigen::Matrix3d gradient() const;

 private:
  /// The products of the place and 1 with themselves, and with the normal.
  Eigen::Matrix4d places_ = Eigen::Matrix4d::Zero();
  Eigen::Matrix<double, 3, 4> normals_ = Eigen::Matrix<double, 3, 4>::Zero();
};

}  // namespace fieldline::lbm
