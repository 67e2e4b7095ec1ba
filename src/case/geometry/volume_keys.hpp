#pragma once

#include "case/geometry/volume_needs.hpp"

namespace fieldline {

/// The volume of a case: its `[mesh]`, or several `[[mesh]]` parts, and its `[[group]]` entries.
struct VolumeInput {
  static const TablesKey mesh_key, group_key;

  /// Of tetrahedra.
  [[nodiscard]] static bool is_from_file(const Section& root);
  /// That, or with a size for some part.
  [[nodiscard]] static bool is_sized(const Section& root);
  [[nodiscard]] static VolumeInput read(const Section& root, const VolumeNeeds& needs, Warnings& warnings);

  VolumeMesh mesh;
  bool is_adapted = false;  ///< it is more than its keys alone say
  bool is_from_gmsh = false;
};

}  // namespace fieldline
