#pragma once

// Where the energy of a solution's error sits, from the solution alone.

#include "fieldline/bem/ground.hpp"
#include "geometry/adaptive/edge_layers.hpp"

namespace fieldline::bem {

/// A charge density, or the gradient of a pressure along the surface: what has its energy in the single
/// layer.
struct Density {
  int components = 1;
  /// The mean on each fine triangle, in a unit in which the energy of the whole solution is 1.
  std::vector<double> values;
  /// Of the conductor that carries it, in that unit times metres; across a narrow gap it tells the width.
  double potential = Bounds::infinity;
  /// Its change with the distance on each fine triangle, if that is known without the steps. Between long,
  /// narrow triangles they tell nothing of it.
  std::vector<double> slopes = {};
  bool is_linear = false;  ///< on each triangle, so that it follows a step to the first order
};

/// Of a coarse triangle.
struct Medium {
  int kind = -1;   ///< the field is singular where this changes; -1 for a triangle without unknowns
  int facing = 0;  ///< 1 with the field only in front, -1 behind, and 0 where that is not known
};

/// Each part is a fraction of the energy, summed over the densities.
struct ErrorEstimate {
  [[nodiscard]] double total() const;
  /// By how much density `column` is off on a coarse triangle of this size.
  [[nodiscard]] double unevenness(int column, int triangle, double size) const;

  std::vector<double> of_size;   ///< what a smaller coarse triangle would remove
  std::vector<double> of_shape;  ///< what one that is closer to the true surface would
  std::vector<double> of_rows;   ///< at each vertex, what more rows would
  std::vector<double> widths;    ///< of the first row at each vertex of a singular crease, and otherwise 0
  double of_blur = 0;            ///< what no refinement removes
  std::vector<std::vector<double>> columns;  ///< all of these on each coarse triangle, for each density
};

/// `fine` are the layers, applied to `coarse` with any vertices.
[[nodiscard]] ErrorEstimate estimate_error(const CurvedMesh& coarse, const EdgeLayers& layers,
                                           const SurfaceMesh& fine, std::span<const Medium> media,
                                           const std::optional<Ground>& ground,
                                           std::span<const Density> densities);

}  // namespace fieldline::bem
