#pragma once

// What `shape-model` and `[uncertainty]` share.

#include "case/geometry/surface_input.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/shape_model/model.hpp"

namespace fieldline {

class ShapeInput {
 public:
  /// `modes`, `nystroem_points`, `seed` and `[[covariance]]`
  [[nodiscard]] static KeyList keys();

  /// `mesh` is that of `surface`. Without those, the first saved model or example gives it.
  ShapeInput(const Section& table, const SurfaceInput* surface, SurfaceMesh mesh, Warnings& warnings);

  /// Puts its choices under `method`, and warns where the modes miss much.
  [[nodiscard]] ShapeModel build(const Device& device, Result& result, const Progress& progress) const;

  shape_model::Process process;
  int seed;
};

}  // namespace fieldline
