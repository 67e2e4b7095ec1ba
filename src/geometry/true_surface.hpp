#pragma once

#include "fieldline/geometry/volume_mesh.hpp"
#include "geometry/refine.hpp"

namespace fieldline {

/// Its corners, and then the middles of its edges.
using QuadraticTriangle = std::array<Vec3, 6>;

/// The four flat triangles between those nodes. The first three begin at its corners.
inline constexpr std::array<Triangle, 4> patch_quarters{{{0, 3, 5}, {1, 4, 3}, {2, 5, 4}, {3, 4, 5}}};

[[nodiscard]] Vec3 point_of_patch(const QuadraticTriangle& nodes, const Barycentric& at);
/// One for each triangle.
[[nodiscard]] std::vector<QuadraticTriangle> patches_of(const SurfaceMesh& mesh, const Middle& middle);
[[nodiscard]] QuadraticTriangle quadratic_face(const VolumeMesh& mesh, int side);

/// Flat triangles, and the curved ones that they stand for, if any.
struct TrueSurface {
  SurfaceMesh mesh;
  std::vector<QuadraticTriangle> patches = {};

  /// Puts new vertices on the patches.
  [[nodiscard]] Middle middle() const;
};

/// How closely a mesh follows its true surface.
struct Fineness {
  std::optional<double> size = {};       ///< of the longest edge
  std::optional<double> tolerance = {};  ///< of the distance from it
  std::vector<Bounds> details = {};      ///< around which it is followed to a five-hundredth of their size

  int circle_edges = 0;        ///< at least so many around each circle
  bool is_coarse = false;      ///< whether a body without a size gets few triangles, to be refined
  bool keeps_patches = false;  ///< whether each triangle of a curved part comes with its patch

  /// The bound keeps a body of this size to some hundred thousand triangles.
  [[nodiscard]] static Fineness within(double tolerance, double diagonal) {
    return {{}, std::max(tolerance, 2e-5 * diagonal)};
  }
  /// Meets the tolerance and the details.
  void follow(SurfaceMesh& mesh, const Middle& middle) const;
};

}  // namespace fieldline
