#pragma once

// Meshes whose vertices move while their triangles stay.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldline/geometry/shells.hpp"

namespace fieldline {

/// Random displacements of a mesh's vertices: the mean, plus each mode times its deviation times a number of
/// mean 0 and variance 1.
struct ShapeModel {
  SurfaceMesh reference;
  std::vector<Vec3> mean;         ///< in m, from the reference
  std::vector<double> variances;  ///< in m^2, summed over the vertices; descending
  std::vector<Vec3> modes;        ///< one after another; orthonormal over all coordinates
  double total_variance = 0;      ///< with that of the modes which are left out

  [[nodiscard]] int mode_count() const { return count_of(variances); }
  [[nodiscard]] std::span<const Vec3> mode(int index) const {
    return std::span(modes).subspan(index * mean.size(), mean.size());
  }
  /// The fraction of the total variance that the modes have.
  [[nodiscard]] double captured() const;
  /// The mean square of the distance of each from its mean place, by the modes.
  [[nodiscard]] std::vector<double> vertex_variances() const;
  /// From the reference, for those numbers of the first modes.
  [[nodiscard]] std::vector<Vec3> displacement(std::span<const double> coefficients) const;
  /// The scalar product of a vector at each vertex with each mode.
  [[nodiscard]] std::vector<double> parts_along_modes(std::span<const Vec3> vectors) const;
};

[[nodiscard]] SurfaceMesh displaced(SurfaceMesh mesh, std::span<const Vec3> displacement);

/// The vertices of `other` in the order of the mesh's, where it is the same mesh in another shape. It may
/// number its vertices differently if it keeps the order of the triangles, or split quadrangles differently.
[[nodiscard]] std::optional<std::vector<Vec3>> matching_vertices(const SurfaceMesh& mesh,
                                                                 const SurfaceMesh& other);

/// Takes values from the vertices of a mesh to points on or near it, linearly at the nearest place.
class SurfaceInterpolation {
 public:
  SurfaceInterpolation(const SurfaceMesh& mesh, std::span<const Vec3> points);

  [[nodiscard]] std::vector<Vec3> operator()(std::span<const Vec3> values) const;

  struct Place {
    Triangle corners;
    Barycentric weights;
    double distance;

    [[nodiscard]] Vec3 of(std::span<const Vec3> values) const {
      return point_at({values[corners[0]], values[corners[1]], values[corners[2]]}, weights);
    }
  };
  std::vector<Place> places;
};

/// Finds where a deformation has made a surface unfit to compute on.
class FoldCheck {
 public:
  explicit FoldCheck(SurfaceMesh unfolded);

  /// For the same triangles on other vertices: "a triangle turns over at (0, 0, 1)", or nothing.
  [[nodiscard]] std::optional<std::string> operator()(const SurfaceMesh& deformed) const;

 private:
  SurfaceMesh mesh_;  ///< oriented
  std::vector<Shell> shells_;
};

}  // namespace fieldline
