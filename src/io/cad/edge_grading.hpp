#pragma once

// Smaller elements at the sharp edges of walls, where the field is singular.

#include <functional>
#include <set>

#include "io/cad/model.hpp"
#include "io/cad/sketch.hpp"

namespace fieldline::cad {

struct GradingRequest {
  std::map<int, double> walls;              ///< faces, with the size of the body of each
  const std::map<int, double>& face_sizes;  ///< of their elements, for all faces
  std::function<bool(Vec3)> has_field;
  double refinement;  ///< beyond the usual
};

struct Graded {
  std::set<int> faces, curves;
};
/// The faces at sharp edges, which Gmsh would fill with the size of their rim, by the size there and their
/// own.
using GradedFaces = std::map<std::pair<double, double>, Graded>;

/// Limits the sizes on the sharp curves of the model.
[[nodiscard]] GradedFaces grade_edges(const Sketch& sketch, const GradingRequest& request, Model& model);

}  // namespace fieldline::cad
