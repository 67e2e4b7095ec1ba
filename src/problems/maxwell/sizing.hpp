#pragma once

// The sizes of the elements that a `maxwell` case gets by default.

#include "case/geometry/volume_needs.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline {

/// In the height of an element, for each order. Up to this many, what passes a slab is right to about 2 %.
inline constexpr double most_skin_depths = 0.7;

struct MaxwellSizing {
  /// Sets the sizes and the spots of `needs`, whose function then refers to this.
  void apply(VolumeNeeds& needs) const;

  int order;
  double frequency;  ///< the highest of interest, or 0
  /// Each in its groups, or everywhere.
  std::vector<std::pair<dg::Material, std::vector<std::string>>> materials = {};
  std::vector<Vec3> dipoles = {}, probes = {};
  std::vector<Vec3> maps = {};  ///< points of lines and planes, which pass a dipole by chance
  bool has_near_fields =
      true;  ///< whether the dipoles are heard while they radiate, and not only in the ring-down

  bool has_far_fields = false;

 private:
  [[nodiscard]] double size_in(std::span<const std::string> labels) const;
};

}  // namespace fieldline
