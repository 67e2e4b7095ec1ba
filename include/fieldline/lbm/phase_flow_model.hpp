#pragma once

// A flow of two phases in SI units, and the lattice units that suit it.

#include "fieldline/lbm/flow_model.hpp"
#include "fieldline/lbm/mixture.hpp"

namespace fieldline::lbm {

struct Phase {
  double density = 1;
  double viscosity = 1;  ///< dynamic
  Vec3 body_force = {};  ///< per volume, beside its weight
  /// A liquid and its vapour settle at their own densities. Then the viscosity keeps its ratio to that.
  bool keeps_kinematic_viscosity = false;
};

/// What the phases add to a patch's boundary value.
struct PhasePatch {
  /// Of a wall, within the second phase. With a phase field, a line rests between the two.
  double advancing_angle = pi / 2, receding_angle = pi / 2;
  std::optional<int> entering = {};  ///< the phase that enters there; by default that at it

  /// Of the former and the latter. They are exactly 0 at a right angle.
  [[nodiscard]] double cosine() const { return std::sin(pi / 2 - advancing_angle); }
  [[nodiscard]] double receding_cosine() const { return std::sin(pi / 2 - receding_angle); }
};

struct PhaseFlowModel {
  /// The domain with its true walls, the sources, gravity, the initial velocity and the depth.
  FlowModel flow;
  std::array<Phase, 2> phases = {};
  PhaseModel model = PhaseModel::phase_field;
  /// A phase field and a free energy need it. With the other models it sets the time step.
  std::optional<double> surface_tension = {};
  std::optional<double> interaction = {};  ///< G of Shan and Chen
  double reference_density = 1;            ///< of a liquid and its vapour: psi = 1 - exp(-density / this)
  std::vector<PhasePatch> patches = {};    ///< one for each patch, or none
  /// The second phase's fraction of a cell at the start, from 0 to 1. Each thread calls its own copy.
  std::function<double(const Index3&)> start = [](const Index3&) { return 0.0; };
  bool starts_mixed = false;  ///< fractions between 0 and 1 are a mixture, and no interface

  /// The cosine of the contact angle that is farthest from a right one.
  [[nodiscard]] double strongest_wetting() const {
    return patches.empty() ? 0 : std::ranges::max(patches, {}, [](const PhasePatch& patch) {
                                   return std::abs(patch.cosine());
                                 }).cosine();
  }
};

/// In cells, of a phase field and of a free energy.
[[nodiscard]] constexpr double usual_interface_width(PhaseModel model) {
  return model == PhaseModel::phase_field ? 3 : 3.5;
}

struct PhaseOptions {
  FlowOptions flow = {};  ///< without the eddy viscosity, the forcing and 16-bit storage
  PhaseForcing forcing = PhaseForcing::guo;
  std::optional<double> interface_width = {};
  std::optional<double> mobility = {};  ///< of a free energy, in m^3 s / kg
};

struct PhasePlan {
  /// The one fluid whose units, sources and hydrostatic pressure the lattice has, with staircase walls.
  FlowModel carrier;
  FlowPlan flow;
  Mixture mixture;
  bool varies_in_time = false;  ///< a source does
  double surface_tension = 0;
  /// The highest that the sources and the buoyancy give, with the higher viscosity.
  double capillary_number = 0;
  double buoyant_reynolds = 0;  ///< of what the contrast of the forces drives, with the higher viscosity
  double slow_speed = 0;        ///< beside those that the surface tension drives
  Vec3 contrast;                ///< the force on the second phase less that on the first
  double longest_stable_step = Bounds::infinity;  ///< of a free energy
  double viscous_slowdown = 1;   ///< by how much a low viscosity shortens a step that is chosen
  double source_pressure = 0;    ///< an estimate of the range that the inlets and outlets give
  double compression = 0;        ///< an estimate of how much the pressure changes the lattice's density
  double spurious_speed = 0;     ///< the highest at a small drop or meniscus at rest; NaN where that diverges
  double usual_compression = 0;  ///< that a chosen step is meant to keep to
  /// The hydrostatic gradient of the carrier less that of the first phase. That of a phase field is the
  /// lighter one's.
  Vec3 gradient_excess;
};

/// Runs a flat interface of one of Shan and Chen's models on the host until it rests. Throws InputError where
/// the phases mix or it diverges.
[[nodiscard]] Coexistence find_coexistence(Mixture mixture, bool second_is_denser);

/// `Coexistence::adhesion` of those models, from the pressure across menisci in a slit. It runs on the host
/// too.
[[nodiscard]] double find_adhesion(Mixture mixture);

/// Throws InputError as `plan_flow` and `find_coexistence` do.
[[nodiscard]] PhasePlan plan_phase_flow(const PhaseFlowModel& model, const PhaseOptions& options);

/// For each cell of the grid, the fraction that closed surfaces enclose, blurred to about the width of an
/// interface. The blur stays within the fluid and keeps the volume as the model measures it. A surface
/// that fits into a period is repeated. The open cells of `filled` count as enclosed too.
[[nodiscard]] std::vector<float> find_enclosed_fractions(const Domain& domain,
                                                         std::span<const SurfaceMesh> surfaces,
                                                         PhaseModel model,
                                                         const std::optional<Voxels>& filled = {});

}  // namespace fieldline::lbm
