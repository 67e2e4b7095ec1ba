#pragma once

// What a problem asks of the tetrahedra that are made for it.

#include "case/geometry/geometry_keys.hpp"
#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline {

/// Distances from the lower and the upper faces of a box.
struct Insets {
  Vec3 lower, upper;
  [[nodiscard]] Bounds within(const Bounds& box) const { return {box.lower + lower, box.upper - upper}; }
};

/// A size is the edge of a regular tetrahedron with the volume of an element.
struct VolumeNeeds {
  /// Hears the number of elements before they are made.
  std::function<void(double elements)> require_memory_fit;
  /// In a body that is in these groups; it may be infinite. Without this, a mesh is what its keys alone say.
  std::function<double(std::span<const std::string> labels)> size = {};
  std::vector<std::string> walls = {};       ///< groups that no field passes
  std::vector<std::string> conductors = {};  ///< groups with edges as sharp as a wall's, but elements in them
  std::vector<std::string> gaps = {};        ///< sheets that carry a lumped current
  std::vector<std::string> periodic = {};    ///< pairs of faces that must be meshed alike
  bool is_walled = true;                     ///< so is the outside
  std::vector<std::pair<Vec3, double>> spots = {};  ///< points with a size of their own

  int edge_level = 0;  ///< each makes the elements at sharp edges of walls smaller

  Insets pml_insets = {};
  std::vector<std::string> pml_groups = {};
  double pml_elements = 2;  ///< across it

  /// Adds the volume `air` around the parts and the `held` points. Its outer shell is also the volume `pml`.
  bool is_open = false;
  std::vector<Vec3> held = {};
  std::optional<double> pml_thickness = {};
  /// Open space ends at this plane across an axis. The normal points to the parts.
  struct Ground {
    Vec3 point, normal;
  };
  std::optional<Ground> ground = {};
  static constexpr const char *air = "air", *pml = "pml";
};

/// A `[[group]]` of a volume.
struct VolumeGroup {
  Section section;
  std::string name;
  std::vector<Geometry> region;
};

/// A grid that follows the boxes of the groups and the PML. Without a `size` it also meets the other needs,
/// and is finer at the edges of walls.
[[nodiscard]] VolumeMesh mesh_box(const cad::Part& box, std::optional<double> size,
                                  std::span<const VolumeGroup> groups, const VolumeNeeds& needs);

/// By Gmsh, with the groups.
[[nodiscard]] VolumeMesh mesh_solids(std::vector<cad::Part> parts, std::vector<std::optional<double>> sizes,
                                     std::span<const VolumeGroup> groups, const VolumeNeeds& needs);

}  // namespace fieldline
