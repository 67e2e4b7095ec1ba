#pragma once

// What the flows on a lattice are told of a fluid.

#include "fieldline/case/case.hpp"

namespace fieldline {

struct FluidKeys {
  /// Of the case itself.
  static const PointKey gravity;
  static const NumberKey density, kinematic, dynamic;
  /// A member of `[initial]`.
  static const VectorKey velocity;
};

/// From whichever of the two viscosities is given.
[[nodiscard]] double read_kinematic_viscosity(const Section& fluid);
/// Refuses a z component in a planar case.
[[nodiscard]] Vec3 read_force(const Section& section, const PointKey& key);

}  // namespace fieldline
