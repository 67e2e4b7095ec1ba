#pragma once

#include "fieldline/problems/simulation.hpp"

namespace fieldline {

/// A `Problem::prepare`.
template <class ItsJob>
std::unique_ptr<Job> prepare(const Section& root, const Device& device, Warnings& warnings) {
  return std::make_unique<ItsJob>(root, device, warnings);
}

[[nodiscard]] Problem electrostatics_problem();
[[nodiscard]] Problem acoustics_problem();
[[nodiscard]] Problem maxwell_problem();
[[nodiscard]] Problem flow_problem();
[[nodiscard]] Problem permeability_problem();
[[nodiscard]] Problem two_phase_problem();
[[nodiscard]] Problem free_surface_problem();
[[nodiscard]] Problem shape_model_problem();

}  // namespace fieldline
