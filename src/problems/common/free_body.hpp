#pragma once

// The keys of an obstacle that the fluid moves.

#include "fieldline/bodies/rigid_body.hpp"
#include "fieldline/case/case.hpp"
#include "run/time_series.hpp"

namespace fieldline {

[[nodiscard]] KeyList free_body_keys();

/// None without a density or a mass. `depth` is that of a planar case, whose body has what falls to one metre
/// of it.
[[nodiscard]] std::optional<bodies::RigidBody> read_free_body(const Section& entry, SurfaceMesh surface,
                                                              double depth, Vec3 gravity);

/// Its place, its velocities and the tensions of its springs and moorings.
void add_motion(Readings& readings, const bodies::Dynamics& dynamics, int body, int dimensions, double depth);

}  // namespace fieldline
