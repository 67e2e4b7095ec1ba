#pragma once

#include "base/packer.hpp"
#include "bem/adaptivity/estimator.hpp"

namespace fieldline::bem {

/// Coarse triangles that are split where the error sits, with rows along their singular creases.
struct AdaptiveMesh {
  AdaptiveMesh() = default;
  explicit AdaptiveMesh(CurvedMesh start)
      : coarse(std::move(start)), widths(coarse.mesh.vertices.size(), Bounds::infinity) {}

  [[nodiscard]] EdgeLayers layers() const { return {coarse, widths}; }
  /// With the fewest new triangles that are expected to leave this fraction of the error. With
  /// `is_everywhere`, no triangle stays whole.
  [[nodiscard]] AdaptiveMesh refined(const ErrorEstimate& estimate, double reduction,
                                     bool is_everywhere) const;
  /// Splits triangles that are far larger than the details of another part near them. What those induce would
  /// show in no step. False where there are none.
  bool grade();

  CurvedMesh coarse;
  std::vector<double> widths;  ///< of the first row at each vertex, or infinite
};

void serialize(Members& members, AdaptiveMesh& mesh);

}  // namespace fieldline::bem

namespace fieldline {

void serialize(Members& members, Group& group);

}  // namespace fieldline
