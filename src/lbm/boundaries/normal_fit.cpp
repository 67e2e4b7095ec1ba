#include "lbm/boundaries/normal_fit.hpp"

#include <Eigen/LU>

namespace fieldline::lbm {

void NormalFit::add(Vec3 place, Vec3 normal, double weight) {
  const Eigen::Vector4d terms(place.x, place.y, place.z, 1);
  places_ += weight * terms * terms.transpose();
  normals_ += weight * Eigen::Vector3d(normal.x, normal.y, normal.z) * terms.transpose();
}

Eigen::Matrix3d NormalFit::gradient() const {
  const double weight = places_(3, 3);
  const Eigen::Vector3d middle = places_.col(3).head<3>() / weight, mean = normals_.col(3) / weight;
  const Eigen::Matrix3d one = Eigen::Matrix3d::Identity(),
                        along = one - mean.normalized() * mean.normalized().transpose();
  const Eigen::Matrix3d spread =
      along * (places_.topLeftCorner<3, 3>() / weight - middle * middle.transpose()) * along;
  const Eigen::Matrix3d fit = along * (normals_.leftCols<3>() / weight - mean * middle.transpose()) * along *
                              (spread + 0.1 * one).inverse();
  return (fit + fit.transpose()) / 2;
}

}  // namespace fieldline::lbm
