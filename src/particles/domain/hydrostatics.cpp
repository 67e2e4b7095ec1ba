// The pressure at the start. Each upright stack of fluid sites stands under its own surface; one that ends
// under a solid takes the level of the nearest stack that it touches.

#include <deque>

#include "fieldline/particles/basin.hpp"

namespace fieldline::sph {
namespace {

struct Stack {
  Index3 top;
  int low, high;  ///< along the upright axis, both included
  bool falls, is_covered;
  double level;  ///< the potential at its surface, or at first at its cover
};

class Stacks {
 public:
  Stacks(const Basin& basin, Upward up, Vec3 gravity)
      : basin_(basin), axis_(up.axis), gravity_(gravity), floor_(basin.grid) {
    floor_.size[axis_] = 1;
    for_each_site(floor_.size, [&](Index3 site) {
      const auto label = [&](int height) {
        site[axis_] = height;
        return basin.label_at(site);
      };
      for (int low = 0, high = 0; low < basin.grid.size[axis_]; low = ++high) {
        if (label(low) != Basin::fluid) continue;
        while (label(high + 1) == Basin::fluid) ++high;
        const int top = up.sign > 0 ? high : low, bottom = up.sign > 0 ? low : high;
        const bool falls = label(bottom - up.sign) == Basin::air,
                   is_covered = label(top + up.sign) != Basin::air;
        site[axis_] = top;
        Index3 above = site;
        above[axis_] += up.sign;
        const double water =
            is_covered ? 1 : basin.parts_at(site).water.fraction + basin.parts_at(above).water.fraction;
        stacks_.push_back(
            {site, low, high, falls, is_covered,
             potential(site) + std::abs(gravity[axis_]) * basin.spacing[axis_] * (water - 0.5)});
      }
      starts_.push_back(count_of(stacks_));
    });
    pass_levels_on();
  }

  [[nodiscard]] double head_at(const Index3& site) const {
    int n = starts_[column_of(site)];
    while (stacks_[n].high < site[axis_]) ++n;
    return stacks_[n].falls ? 0 : std::max(stacks_[n].level - potential(site), 0.0);
  }

 private:
  [[nodiscard]] double potential(const Index3& site) const {
    return -dot(gravity_, basin_.position_of(site) - basin_.box.lower);
  }
  [[nodiscard]] std::int64_t column_of(Index3 site) const {
    site[axis_] = 0;
    return floor_.index_of(site);
  }

  void flood(std::deque<int> known) {
    for (; !known.empty(); known.pop_front()) {
      const Stack& stack = stacks_[known.front()];
      for (int face = 0; face < 6; ++face) {
        Index3 beside = stack.top;
        beside[face / 2] += face % 2 == 0 ? -1 : 1;
        const auto site = basin_.grid.wrapped(beside);
        if (face / 2 == axis_ || !site) continue;
        for (int n = starts_[column_of(*site)]; n < starts_[column_of(*site) + 1]; ++n) {
          Stack& other = stacks_[n];
          if (!other.is_covered || other.high < stack.low || other.low > stack.high) continue;
          other.is_covered = false;
          other.level = stack.level;
          known.push_back(n);
        }
      }
    }
  }

  /// A closed cavity has no surface, so its highest point stands for one.
  void pass_levels_on() {
    std::deque<int> open;
    std::vector<int> covered;
    for (int n = 0; n < count_of(stacks_); ++n)
      stacks_[n].is_covered ? covered.push_back(n) : open.push_back(n);
    flood(std::move(open));
    std::ranges::stable_sort(covered, {}, [&](int n) { return -stacks_[n].level; });
    for (const int n : covered)
      if (std::exchange(stacks_[n].is_covered, false)) flood({n});
  }

  const Basin& basin_;
  int axis_;
  Vec3 gravity_;
  VoxelGrid floor_;
  std::vector<Stack> stacks_;
  std::vector<int> starts_{0};
};

}  // namespace

std::vector<double> hydrostatic_heads(const Basin& basin, Vec3 gravity) {
  const std::optional<Upward> up = find_upward(basin, gravity);
  if (!up) return std::vector<double>(basin.count(Basin::fluid));
  for (int axis = 0; axis < 3; ++axis)
    if (basin.grid.is_periodic[axis]) gravity[axis] = 0;
  const Stacks stacks(basin, *up, gravity);
  std::vector<double> heads;
  basin.for_each_fluid_site([&](const Index3& site) { heads.push_back(stacks.head_at(site)); });
  return heads;
}

}  // namespace fieldline::sph
