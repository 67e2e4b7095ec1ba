#pragma once

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

/// Distances from the lower and the upper faces of a box.
struct Insets {
  Vec3 lower, upper;
  [[nodiscard]] Bounds within(const Bounds& box) const { return {box.lower + lower, box.upper - upper}; }
};

/// The volume of a case: its `[mesh]` and its `[[group]]` entries.
struct VolumeInput {
  static const TableKey mesh_key;
  static const TablesKey group_key;

  /// `require_memory_fit` hears the number of elements before they are made. The grid of a built-in box
  /// follows the boxes of the groups, and has planes at the insets.
  [[nodiscard]] static VolumeMesh read(const Section& root, Warnings& warnings,
                                       const std::function<void(double elements)>& require_memory_fit,
                                       const Insets& insets = {});
};

}  // namespace fieldline
