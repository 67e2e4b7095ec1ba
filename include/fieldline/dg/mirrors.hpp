#pragma once

// Plane walls that run on into open space, and so act by their images: grounds, and planes of symmetry.

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// The points with normal . x = offset. The normal points away from the model.
struct Mirror {
  Vec3 normal;
  double offset;
  bool is_electric, is_symmetry;

  [[nodiscard]] Vec3 reflected(Vec3 vector) const { return vector - 2 * dot(vector, normal) * normal; }
  [[nodiscard]] Vec3 image_of_point(Vec3 point) const { return reflected(point) + 2 * offset * normal; }
  /// The fields at that image.
  [[nodiscard]] Fields image(const Fields& fields) const {
    return (is_electric ? -1.0 : 1.0) * Fields{reflected(fields.e), -1 * reflected(fields.h)};
  }
  [[nodiscard]] bool holds(const Model& model, int side) const;
};

struct Mirrors {
  std::vector<Mirror> planes;  ///< at right angles to each other
  /// Where the open sides end at a wall that is no such plane. Then there are no planes.
  std::optional<Vec3> gap = {};
};

/// Those that close the open sides of a model.
[[nodiscard]] Mirrors find_mirrors(const Model& model);

}  // namespace fieldline::dg
