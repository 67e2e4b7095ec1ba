#pragma once

// Two phases on a lattice, in its own units.

#include "fieldline/base/vec3.hpp"
#include "fieldline/lbm/scheme.hpp"

namespace fieldline::lbm {

enum class PhaseModel { free_energy, shan_chen, liquid_vapour, phase_field };
/// Of the force between the particles of Shan and Chen. It changes the densities of the phases.
enum class PhaseForcing { guo, exact_difference, velocity_shift };

/// As case files and summaries spell them, in the order of the enumerations.
inline constexpr std::array<std::string_view, 4> phase_model_names{"free-energy", "shan-chen",
                                                                   "shan-chen-liquid-vapour", "phase-field"};
inline constexpr std::array<std::string_view, 3> phase_forcing_names{"guo", "exact-difference",
                                                                     "velocity-shift"};

/// Whether its surface tension follows from an interaction, and is not given.
[[nodiscard]] constexpr bool has_interaction(PhaseModel model) {
  return model == PhaseModel::shan_chen || model == PhaseModel::liquid_vapour;
}

[[nodiscard]] constexpr double usual_interaction(PhaseModel model) {
  return model == PhaseModel::shan_chen ? 3.2 : -5;
}

/// A flat interface at rest, and the phases beside it. The order parameter is that of a free energy or a
/// phase field, the second component's density less the first's, or the density of a liquid and its vapour.
struct Coexistence {
  std::array<double, 2> order_parameters{-1, 1}, densities{1, 1};
  double pressure = 0;  ///< of the equation of state
  double surface_tension = 0;
  double slope = 0;  ///< of the order parameter from the first phase to the second, at its steepest
  double dip = 0;    ///< of the density of two components, in the middle
  double adhesion =
      1;  ///< the factor on the wetting of a wall that gives its contact angle; see `find_adhesion`

  /// Of a free energy: the factor on half the squared gradient, which on the lattice gives the surface
  /// tension.
  [[nodiscard]] double stiffness() const {
    const double square = slope * slope;
    return 0.75 * surface_tension / slope / (1 - square * (2.0 / 15 - 0.018 * square));
  }
  /// And the second derivative of that energy in a phase.
  [[nodiscard]] double curvature() const { return 4 * stiffness() * std::pow(std::sinh(slope), 2); }
  [[nodiscard]] double order_parameter_at(double indicator) const {
    return ((1 - indicator) * order_parameters[0] + (1 + indicator) * order_parameters[1]) / 2;
  }
};

struct Mixture {
  PhaseModel model = PhaseModel::free_energy;
  std::array<double, 2> viscosities{1.0 / 6, 1.0 / 6};  ///< kinematic
  Collision collision = Collision::trt;                 ///< or BGK
  double magic = 3.0 / 16;
  double longest_odd_time = 1e6;  ///< of TRT, in steps
  /// Of the trace of the stress, with TRT and Guo's forcing. Above a half it damps sound.
  double least_bulk_time = 0.5;
  PhaseForcing forcing = PhaseForcing::guo;
  double interaction = 0;  ///< G of Shan and Chen
  double mobility = 0.5;   ///< of a free energy or a phase field
  /// With those two, this gives the surface tension and the width of the interface. Shan and Chen's
  /// follows from their interaction; see `find_coexistence`.
  Coexistence coexistence = {};
  Vec3 contrast = {};                     ///< the force on the second phase less that on the first
  std::array<double, 2> densities{1, 1};  ///< of a phase field, of which the higher is 1
  Vec3 first_force = {};  ///< of a phase field: on the first phase, beside that of the fluid lattice
};

/// The order parameter of a phase field goes as tanh(2 x / width), with the width in cells.
[[nodiscard]] inline Coexistence phase_field_coexistence(double surface_tension, double width) {
  return {.surface_tension = surface_tension, .slope = 2 / width};
}

/// And so does that of a free energy.
[[nodiscard]] inline Coexistence free_energy_coexistence(double surface_tension, double width) {
  Coexistence flat = phase_field_coexistence(surface_tension, width);
  flat.adhesion = 0.75 * surface_tension / (flat.stiffness() * flat.slope);
  return flat;
}

}  // namespace fieldline::lbm
