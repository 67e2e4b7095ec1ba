#pragma once

// The true surfaces of the walls, in pieces of a spacing, on which their loads are summed.

#include "fieldline/particles/model.hpp"

namespace fieldline::sph {

/// At time 0.
struct Panel {
  int body;
  Vec3 center, area;  ///< the second points into the fluid
  /// Where its pressure is read, and the normal there. A panel in a gap that is under two spacings wide
  /// takes those of the nearest open one.
  Vec3 sensor, normal;
};

/// Of the metered bodies that are not reacting, by body. Where two fixed solids touch there is
/// none.
[[nodiscard]] std::vector<Panel> find_panels(const Model& model);

}  // namespace fieldline::sph
