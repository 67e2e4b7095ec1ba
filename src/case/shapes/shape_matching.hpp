#pragma once

// Files that are a mesh with its vertices moved. Repairs may weld or drop parts of one file and not of
// another.

#include "case/geometry/surface_input.hpp"
#include "fieldline/geometry/deformation.hpp"

namespace fieldline {

class ShapeMatcher {
 public:
  struct Match {
    std::vector<Vec3> from, to;      ///< the vertices of the form of the mesh that it has matched
    std::vector<Vec3> displacement;  ///< of the mesh's own
  };

  /// `mesh` is `surface`, or with `selection` the groups of it which that table names. Both may be null.
  ShapeMatcher(const SurfaceMesh& mesh, const SurfaceInput* surface, const Section* selection);

  [[nodiscard]] std::optional<Match> match(const Geometry& shape);
  /// "12 vertices and 20 triangles, against ..."
  [[nodiscard]] std::string describe_mismatch(const Geometry& shape) const;

 private:
  struct Form {
    SurfaceMesh mesh;
    std::optional<SurfaceInterpolation> onto_mesh = {};
  };

  std::vector<Form> forms_;  ///< the mesh, then as it is before refinement, and as it is saved
  const Geometry* file_ = nullptr;
};

/// Refuses another shape of a mesh whose size suggests another unit, and warns of one whose vertices, where
/// they match, are far from their places.
void diagnose_placement(std::span<const Vec3> own, std::span<const Vec3> other, bool is_matched,
                        std::string_view place, Warnings& warnings);

/// The first of these files, or another where that has vertices that coincide.
[[nodiscard]] SurfaceMesh reference_among(const std::vector<Section>& examples);

}  // namespace fieldline
