#include "fieldline/lbm/velocity_set.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline::lbm {
namespace {

struct Tables {
  using scalar = double;
#include "lbm/physics/velocities.h"
};

}  // namespace

VelocitySet::VelocitySet(int count) {
  if (count != 9 && count != 15 && count != 19 && count != 27)
    throw InputError("there is no set of {} velocities; choose 9, 15, 19 or 27", count);
  for (int i = 0; i < count; ++i) {
    velocities_.push_back({Tables::velocity_of(count, i, 0), Tables::velocity_of(count, i, 1),
                           Tables::velocity_of(count, i, 2)});
    weights_.push_back(Tables::weight_of(count, i));
  }
}

int VelocitySet::dimensions() const { return Tables::dimensions_of(count()); }

std::string VelocitySet::name() const { return fmt::format("D{}Q{}", dimensions(), count()); }

int VelocitySet::opposite(int direction) { return Tables::opposite(direction); }

int VelocitySet::find(const Index3& velocity) const {
  return static_cast<int>(std::ranges::find(velocities_, velocity) - velocities_.begin());
}

}  // namespace fieldline::lbm
