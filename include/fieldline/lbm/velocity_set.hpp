#pragma once

#include <string>
#include <vector>

#include "fieldline/geometry/voxels.hpp"

namespace fieldline::lbm {

/// D2Q9, D3Q15, D3Q19 or D3Q27. Direction 0 is at rest.
class VelocitySet {
 public:
  /// Throws InputError unless `count` is 9, 15, 19 or 27.
  explicit VelocitySet(int count = 19);

  [[nodiscard]] int count() const { return static_cast<int>(velocities_.size()); }
  [[nodiscard]] int dimensions() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const Index3& operator[](int direction) const { return velocities_[direction]; }
  [[nodiscard]] double weight(int direction) const { return weights_[direction]; }
  [[nodiscard]] bool is_axial(int direction) const { return direction > 0 && direction <= 2 * dimensions(); }
  [[nodiscard]] static int opposite(int direction);
  /// The direction with this velocity, which must be one of the set.
  [[nodiscard]] int find(const Index3& velocity) const;

 private:
  std::vector<Index3> velocities_;
  std::vector<double> weights_;
};

/// In cells per step.
inline constexpr double sound_speed = 0.57735026918962576;

}  // namespace fieldline::lbm
