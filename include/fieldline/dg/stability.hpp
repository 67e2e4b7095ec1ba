#pragma once

// What a mesh allows: its time step, and how well it carries a wave.

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

struct StableStep {
  double seconds;
  int element;  ///< where the mode that limits it is strongest
};

/// Nine tenths of the limit that the largest eigenvalue sets, by power iteration on the host around the
/// smallest elements. Throws InputError for Euler's method with the central flux, which no step makes stable.
[[nodiscard]] StableStep stable_step(const std::shared_ptr<const Model>& model, const Scheme& scheme);

/// An estimate of the share of its amplitude that a wave loses in a radian through the upwind flux. Its error
/// of phase is about as large, or smaller. The layer and good conductors are left out.
[[nodiscard]] double numerical_damping(const Model& model, int order, double frequency);

/// The edge of the regular tetrahedron with the volume of the straight element.
[[nodiscard]] double element_size(const VolumeMesh& mesh, int element);

}  // namespace fieldline::dg
