#pragma once

#include "fieldline/case/case.hpp"

namespace fieldline {

/// The members of `[ground]` in every problem.
struct GroundKeys {
  static inline const PointKey point{
      {.name = "point", .unit = "m", .fallback = "[0, 0, 0]", .help = "Any point of the plane."}};
  static inline const PointKey normal{
      {.name = "normal", .fallback = "[0, 0, 1]", .help = "Direction towards the model."}};
};

}  // namespace fieldline
