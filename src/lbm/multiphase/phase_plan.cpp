// Chooses the time step and the lattice's parameters for two phases.

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "fieldline/lbm/phase_solver.hpp"
#include "lbm/flow/boundary_updater.hpp"
#include "lbm/flow/survey.hpp"
#include "lbm/multiphase/phase_trials.hpp"

namespace fieldline::lbm {
namespace {

/// On the lattice, where the time step is free. They keep a margin to the limits below, and to the
/// compression of 10 % from which the volumes of the phases are off.
constexpr double usual_tension = 0.03, usual_tension_per_viscosity = 1.7, usual_compression = 0.04;
/// A free energy is unstable beyond these.
constexpr double most_tension = 0.1, most_tension_per_viscosity = 2.2;

/// The same for a phase field, in the heavier phase. Its errors go as the compression of the lighter one.
constexpr double usual_field_tension = 0.02, most_field_tension = 0.05, usual_field_compression = 0.02;
/// That of the second phase at the start.
double saturation_of(const PhaseFlowModel& model) {
  const Voxels& fluid = model.flow.domain->fluid;
  std::vector<double> sums(fluid.grid.row_count());
  parallel_for_with_copies(count_of(sums), model.start, [&](const auto& start, int row) {
    for (int x = 0; x < fluid.grid.size[0]; ++x)
      if (fluid.row(row)[x] != 0) sums[row] += start(fluid.grid.cell_in_row(row, x));
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(count_open(fluid));
}

class Planner {
 public:
  Planner(const PhaseFlowModel& model, const PhaseOptions& options)
      : model_(model),
        options_(options),
        phases_(model.phases),
        spacing_(model.flow.domain->grid().spacing),
        width_(options.interface_width.value_or(usual_interface_width(model.model))) {
    for (const Phase& phase : model.phases)
      if (!(phase.density > 0 && phase.viscosity > 0))
        throw InputError("the density and the viscosity must be above zero");
    if (!has_interaction(model.model) && !(model.surface_tension.value_or(0) > 0))
      throw InputError("this model needs a surface tension above zero");
    FlowModel& carrier = plan_.carrier = model.flow;
    std::vector<bool> is_moving;
    for (const BoundaryValue& given : carrier.boundary_values) is_moving.push_back(given.has_velocity());
    carrier.domain = std::make_shared<const Domain>(with_staircase_walls(*model.flow.domain, is_moving));
    carrier.density = is(PhaseModel::liquid_vapour) ? model.reference_density
                      : is(PhaseModel::phase_field) ? phases_[1 - lighter()].density
                                                    : mean_density();
    if (is(PhaseModel::phase_field)) saturation_ = saturation_of(model);
    carrier.gravity = {};
    Mixture& mixture = plan_.mixture;
    mixture.model = model.model;
    mixture.forcing = options.forcing;
    mixture.collision = options.flow.collision.value_or(Collision::trt);
    mixture.magic = options.flow.magic.value_or(mixture.magic);
    if (has_interaction(model.model))
      mixture.interaction = model.interaction.value_or(usual_interaction(model.model));
  }

  PhasePlan finish() && {
    // With a velocity shift, the surface tension and the time step depend on each other.
    const bool is_coupled = options_.forcing == PhaseForcing::velocity_shift && has_interaction(model_.model);
    if (has_interaction(model_.model)) calibrate();
    plan_steps();
    for (int round = 0; is_coupled && round < (options_.flow.time_step ? 1 : 6); ++round) {
      calibrate();
      plan_steps();
    }
    Mixture& mixture = plan_.mixture;
    const Units units(plan_.carrier, plan_.flow);
    const double tension_unit = 3 * units.pressure * spacing_;
    const double tension = model_.surface_tension.value_or(0) / tension_unit;
    if (is(PhaseModel::free_energy)) mixture.coexistence = free_energy_coexistence(tension, width_);
    if (is(PhaseModel::phase_field)) {
      mixture.coexistence = phase_field_coexistence(tension, width_);
      mixture.mobility = field_mobility(units);
      mixture.densities = {phases_[0].density / plan_.carrier.density,
                           phases_[1].density / plan_.carrier.density};
      mixture.first_force = spacing_ / (3 * units.pressure) * first_force_;
    }
    plan_.surface_tension = mixture.coexistence.surface_tension * tension_unit;
    plan_.capillary_number = highest_viscosity() * plan_.flow.speed / plan_.surface_tension;
    // A capillary number of 0.003 hardly deforms a drop.
    plan_.slow_speed = 0.003 * plan_.surface_tension / highest_viscosity();
    plan_.compression = head_ / stiffness_ratio() / units.pressure;
    mixture.contrast = spacing_ / (3 * units.pressure) * plan_.contrast;
    if (is(PhaseModel::free_energy)) choose_mobility(units);
    const double wetting = model_.strongest_wetting();
    if (has_interaction(model_.model) && wetting != 0) mixture.coexistence.adhesion = find_adhesion(mixture);
    plan_.spurious_speed = find_spurious_speed(mixture, wetting) * units.speed;
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is(PhaseModel model) const { return model_.model == model; }
  [[nodiscard]] double mean_density() const { return (phases_[0].density + phases_[1].density) / 2; }
  [[nodiscard]] int lighter() const { return phases_[1].density < phases_[0].density ? 1 : 0; }
  /// A phase field's lighter phase is softer by the ratio of the densities. In a closed vessel it can only
  /// give way as far as the heavier one expands. Where that is too hopeful, the run begins again.
  [[nodiscard]] double stiffness_ratio() const {
    if (!is(PhaseModel::phase_field)) return 1;
    const double light = lighter() == 1 ? saturation_ : 1 - saturation_;
    return std::min(1.0,
                    phases_[lighter()].density / plan_.carrier.density + light / std::max(1 - light, 1e-9));
  }
  [[nodiscard]] double highest_viscosity() const {
    return std::max(phases_[0].viscosity, phases_[1].viscosity);
  }

  void calibrate() {
    Mixture& mixture = plan_.mixture;
    mixture.coexistence = find_coexistence(mixture, phases_[1].density > phases_[0].density);
    if (is(PhaseModel::shan_chen)) plan_.carrier.density = mean_density() / mixture.coexistence.densities[0];
    for (int n = 0; n < 2 && is(PhaseModel::liquid_vapour); ++n) {
      Phase& phase = phases_[n];
      const double density = plan_.carrier.density * mixture.coexistence.densities[n];
      if (phase.keeps_kinematic_viscosity) phase.viscosity *= density / phase.density;
      phase.density = density;
    }
  }

  /// The carrier has the first phase's weight, and the lower viscosity.
  void take_phases() {
    std::array<Vec3, 2> forces;
    for (int n = 0; n < 2; ++n) {
      const Phase& phase = phases_[n];
      viscosities_[n] =
          phase.viscosity /
          (is(PhaseModel::liquid_vapour) || is(PhaseModel::phase_field) ? phase.density : mean_density());
      forces[n] = phase.density * model_.flow.gravity + phase.body_force;
    }
    plan_.carrier.viscosity = std::ranges::min(viscosities_);
    plan_.carrier.body_force = {{forces[0].x, forces[0].y, forces[0].z}};
    plan_.contrast = forces[1] - forces[0];
    if (is(PhaseModel::phase_field)) carry_lighter_phase(forces);
  }

  /// The hydrostatic pressure of the heavier phase would compress the lighter one.
  void carry_lighter_phase(const std::array<Vec3, 2>& forces) {
    FlowModel& carrier = plan_.carrier;
    const Vec3 first_gradient = carrier.hydrostatic_gradient();
    const std::vector<Patch> patches = Patch::all_of(carrier);
    Vec3 carried = forces[lighter()];
    first_force_ = forces[0] - carried;
    for (int axis = 0; axis < 3; ++axis) {
      if (!carrier.domain->grid().is_periodic[axis] || model_.flow.gravity[axis] == 0 || has_walls())
        continue;
      // Nothing else would keep a periodic column from falling, so a mean gradient of the pressure carries
      // it.
      carried[axis] = 0;
      first_force_[axis] = -saturation_ * plan_.contrast[axis];
    }
    carrier.body_force = {{carried.x, carried.y, carried.z}};
    carrier.viscosity = std::min(phases_[0].viscosity, phases_[1].viscosity) / carrier.density;
    plan_.gradient_excess = carrier.hydrostatic_gradient() - first_gradient;
    for (const Patch& patch : patches) {
      Quantity& pressure = carrier.boundary_values[patch.index].pressure;
      if (!gives_pressure(patch.condition) || pressure.varies_in_space || plan_.gradient_excess == Vec3())
        continue;
      pressure = {
          [at = pressure.at, first_gradient, center = patch.bounds.center()](Vec3 place, double time) {
            return at(center, time) + dot(first_gradient, place - center);
          },
          true, pressure.varies_in_time};
    }
  }

  [[nodiscard]] bool has_walls() const {
    FlowModel bare{plan_.carrier.domain};
    bare.boundary_values.resize(bare.domain->patches.size());
    return std::isfinite(FlowScales(bare, 1).width);
  }

  [[nodiscard]] double step_at_tension(double on_lattice) const {
    return std::sqrt(on_lattice * plan_.carrier.density * std::pow(spacing_, 3) /
                     model_.surface_tension.value_or(0));
  }

  /// Adds what the second phase's force and the higher viscosity mean for the speed and for the pressure.
  void estimate_sources(FlowOptions& options, double duration) {
    const FlowScales scales(plan_.carrier, duration);
    const VoxelGrid& grid = plan_.carrier.domain->grid();
    const double width = std::min(scales.width, scales.extent),
                 lowest = std::min(phases_[0].viscosity, phases_[1].viscosity);
    const double pull = norm(plan_.contrast);
    // The least of a fall over the width, of Poiseuille's flow in a slit, and of a fall for the whole run.
    const auto buoyant_speed = [&](double viscosity) {
      return std::min({std::sqrt(pull * width / mean_density() / 2), pull * width * width / (12 * viscosity),
                       pull * duration / mean_density()});
    };
    options.least_speed = std::max(options.least_speed, buoyant_speed(lowest));
    plan_.buoyant_reynolds =
        mean_density() * buoyant_speed(highest_viscosity()) * width / highest_viscosity();
    head_ = std::max(0.0, scales.most_pressure - scales.least_pressure);
    // Those of a liquid and its vapour count from saturation.
    if (const double level = dot(plan_.carrier.hydrostatic_gradient(), grid.bounds().center());
        is(PhaseModel::liquid_vapour))
      head_ = std::max({head_, scales.most_pressure + level, -scales.least_pressure - level});
    plan_.varies_in_time = scales.varies_in_time;
    // An inflow needs the pressure of Poiseuille's flow in a slit.
    if (std::ranges::count(plan_.carrier.domain->patches, Condition::velocity) > 0)
      head_ += 12 * highest_viscosity() * norm(scales.stream) * scales.extent / std::pow(scales.width, 2);
    plan_.source_pressure = head_;
    for (int axis = 0; axis < 3; ++axis)
      head_ += std::abs(plan_.contrast[axis]) * (grid.is_periodic[axis] ? 0 : grid.size[axis] * spacing_ / 2);
    if (!is(PhaseModel::phase_field)) return;
    // Of a ball of the lesser phase, whose pressure changes by a part of Laplace's and by its own buoyancy.
    const int dimensions = plan_.carrier.domain->velocities.dimensions();
    const double cells =
        std::min(saturation_, 1 - saturation_) * static_cast<double>(count_open(plan_.carrier.domain->fluid));
    const double radius = std::max(
        3 * spacing_, std::min(width / 2, 0.6 * spacing_ * std::pow(std::max(cells, 0.0), 1.0 / dimensions)));
    head_ += model_.surface_tension.value_or(0) * (dimensions - 1) / (2 * radius) + pull * radius;
    // The mean gradient of a periodic column acts within the lighter phase too.
    const Vec3 within_lighter = first_force_ + (lighter() == 1 ? plan_.contrast : Vec3());
    head_ = std::max(head_, norm(within_lighter) * radius / 2 * stiffness_ratio() * plan_.carrier.density /
                                phases_[lighter()].density);
  }

  void plan_steps() {
    take_phases();
    FlowOptions options = options_.flow;
    if (has_interaction(model_.model) && model_.surface_tension && !options.time_step)
      options.time_step = step_at_tension(plan_.mixture.coexistence.surface_tension);
    // The viscosities lie around that of a relaxation time of 1.
    const auto [low, high] = std::ranges::minmax(viscosities_);
    options.longest_step =
        std::min(options.longest_step, std::min(1.0, std::sqrt(high / low) / 6) * spacing_ * spacing_ / high);
    plan_.usual_compression = usual_compression;
    if (is(PhaseModel::phase_field)) {
      // A high viscosity holds as much as in a free energy.
      const double viscous = most_tension_per_viscosity * plan_.carrier.viscosity * plan_.carrier.density *
                             spacing_ / model_.surface_tension.value_or(0);
      plan_.longest_stable_step =
          std::clamp(viscous, step_at_tension(most_field_tension), step_at_tension(most_tension));
      options.longest_step = std::min(options.longest_step, step_at_tension(usual_field_tension));
      plan_.usual_compression = usual_field_compression * options.mach_factor * options.mach_factor;
    }
    if (is(PhaseModel::free_energy)) {
      // Short capillary waves grow where the lattice's tension is several times its viscosity, and sooner in
      // a wider interface.
      const double width = std::max(1.0, width_ / usual_interface_width(model_.model));
      const double per_viscosity =
          low * mean_density() * spacing_ / model_.surface_tension.value_or(0) / width;
      plan_.longest_stable_step =
          std::min(step_at_tension(most_tension / width), most_tension_per_viscosity * per_viscosity);
      options.longest_step = std::min(options.longest_step, step_at_tension(usual_tension / width));
      plan_.viscous_slowdown =
          std::max(1.0, options.longest_step / (usual_tension_per_viscosity * per_viscosity));
      options.longest_step /= plan_.viscous_slowdown;
    }
    estimate_sources(options, options.steps
                                  ? *options.steps * options.time_step.value_or(options.longest_step)
                                  : options.end.value_or(Bounds::infinity));
    options.longest_step =
        std::min(options.longest_step, spacing_ * std::sqrt(plan_.usual_compression * stiffness_ratio() *
                                                            plan_.carrier.density / (3 * head_)));
    options.wall_model = false;  // and so no eddies at inlets
    plan_.flow = plan_flow(plan_.carrier, options);
    plan_.flow.may_restart = plan_.flow.may_restart && is(PhaseModel::phase_field);
    if (is(PhaseModel::phase_field)) {
      plan_.flow.far_sides = 0;
      plan_.flow.cell_reynolds *= plan_.carrier.viscosity / low;
    }
    Mixture& mixture = plan_.mixture;
    for (int n = 0; n < 2; ++n)
      mixture.viscosities[n] = viscosities_[n] * plan_.flow.time_step / (spacing_ * spacing_);
    // A longer odd time leaves ripples behind edges, and a shorter bulk time lets sound grow.
    if (!options.magic) mixture.longest_odd_time = 1.5;
    mixture.least_bulk_time = 1;
    // Sound leaves through an opening, which a long time would make unstable. Otherwise this damps it within
    // some passages.
    if (is(PhaseModel::phase_field) &&
        std::ranges::none_of(plan_.carrier.domain->patches, is_inlet_or_outlet))
      mixture.least_bulk_time = std::clamp(plan_.flow.crossing_steps / 10, 1.0, 30.0);
  }

  /// It must restore the profile faster than the flow distorts it. More lets volume seep between drops that
  /// are close.
  [[nodiscard]] double field_mobility(const Units& units) const {
    constexpr double most = 0.08, per_speed = 8, usual_radius = 20;
    const double tension = plan_.mixture.coexistence.surface_tension;
    const double capillary =
        std::min(std::sqrt(tension / usual_radius),
                 0.1 * model_.surface_tension.value_or(0) / highest_viscosity() / units.speed);
    return std::min(most, per_speed * std::max(capillary, plan_.flow.speed / units.speed));
  }

  /// Diffusion keeps the interface in shape and lets contact lines move, but it also dissolves small drops.
  /// So it is as slow as the flow allows. The mobility times the viscosity is the square of its length.
  void choose_mobility(const Units& units) {
    Mixture& mixture = plan_.mixture;
    const Coexistence& flat = mixture.coexistence;
    const double viscosity = std::sqrt(mixture.viscosities[0] * mixture.viscosities[1]),
                 speed = plan_.flow.speed / units.speed;
    const double wanted =
        speed == 0 ? 0.1 / viscosity : std::max(0.02 / viscosity, 1.5 * speed / flat.surface_tension);
    // Of the shortest wave, whose Laplacian is -16/3. An explicit step overshoots it from a mobility of 1 /
    // decay.
    const double decay = 16.0 / 3 * (16.0 / 3 * flat.stiffness() + flat.curvature());
    const double unit = units.time / plan_.carrier.density;
    mixture.mobility = options_.mobility ? *options_.mobility / unit : std::min(wanted, 1 / decay);
    if (mixture.mobility > 1.5 / decay)
      throw InputError(
          "the mobility is unstable at a time step of {:.3g} s; give at most {:.3g} m^3 s/kg, or a shorter "
          "step",
          units.time, 1.5 / decay * unit);
  }

  const PhaseFlowModel& model_;
  const PhaseOptions& options_;
  std::array<Phase, 2> phases_;
  double spacing_, width_;
  double saturation_ = 0;  ///< of the second phase of a phase field, at the start
  Vec3 first_force_;

  std::array<double, 2> viscosities_{};  ///< kinematic, with the inertia that the lattice gives each phase
  double head_ = 0;                      ///< the range of the pressure that the lattice carries
  PhasePlan plan_;
};

}  // namespace

PhasePlan plan_phase_flow(const PhaseFlowModel& model, const PhaseOptions& options) {
  return Planner(model, options).finish();
}

}  // namespace fieldline::lbm
