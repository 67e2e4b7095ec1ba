#include "problems/two_phase/diagnostics.hpp"

#include "lbm/boundaries/patch.hpp"
#include "problems/flow/diagnostics.hpp"

namespace fieldline {
namespace {

using lbm::PhaseModel;

/// Where the warnings begin, and the refusals.
constexpr double fair_density_ratio = 1.25, fair_field_density_ratio = 2000, most_field_density_ratio = 2e4;
constexpr double fair_viscosity_ratio = 100, most_viscosity_ratio = 1000;
constexpr double least_fair_capillary = 1e-5, most_fair_capillary = 1;
constexpr double fair_cell_reynolds = 15, fair_compression = 0.1, fair_growth = 0.05, fair_drift = 1e-3;

double ratio_of(double a, double b) { return std::max(a / b, b / a); }

/// Shan and Chen's time step is bound to their surface tension.
bool has_bound_step(const PhaseSetup& setup) {
  return lbm::has_interaction(setup.model.model) && setup.model.surface_tension;
}

/// For a flow that is too fast or too compressed on the lattice.
std::string_view remedy_for(const PhaseSetup& setup, const FlowRun& settings) {
  return has_bound_step(setup)        ? "Lower the spacing, or use the phase field"
         : settings.options.time_step ? "Lower time.step"
                                      : "Lower lattice.mach";
}

class PlanDiagnostics {
 public:
  PlanDiagnostics(const Section& root, const PhaseSetup& setup, const FlowRun& settings,
                  const lbm::PhasePlan& plan, Warnings& warnings)
      : root_(root), setup_(setup), settings_(settings), plan_(plan), warnings_(warnings) {}

  void diagnose() {
    if (is(PhaseModel::liquid_vapour))
      diagnose_coexistence();
    else if (is(PhaseModel::phase_field))
      diagnose_densities();
    else
      diagnose_inertia();
    diagnose_viscosities();
    diagnose_speed();
    if (!is(PhaseModel::phase_field)) diagnose_staircase();
    for (const lbm::Patch& patch : lbm::Patch::all_of(plan_.carrier))
      if (lbm::is_inlet_or_outlet(patch.condition)) diagnose_inlet_or_outlet(patch);
    if (!lbm::has_interaction(setup_.model.model)) return diagnose_tension();
    diagnose_interaction();
    diagnose_angles();
  }

 private:
  [[nodiscard]] bool is(PhaseModel model) const { return setup_.model.model == model; }
  [[nodiscard]] bool has_given_speed() const {
    return std::ranges::any_of(plan_.carrier.boundary_values, &lbm::BoundaryValue::has_velocity) ||
           std::ranges::count(plan_.carrier.domain->patches, lbm::Condition::velocity) > 0;
  }

  void diagnose_densities() {
    const double ratio = ratio_of(setup_.model.phases[0].density, setup_.model.phases[1].density);
    if (ratio > most_field_density_ratio)
      root_.fail(&PhaseSetup::phase_key,
                 "the density ratio is {:.4g}, past the limit of {:g}; raise the lower density. Beyond 1000 "
                 "it hardly changes the flow of the other phase",
                 ratio, most_field_density_ratio);
    if (ratio > fair_field_density_ratio)
      warnings_.add(
          "The density ratio is {:.4g}, past the limit of {:g}, so the steps may be very short. Beyond 1000 "
          "it hardly changes the flow of the heavier phase.",
          ratio, fair_field_density_ratio);
  }

  /// Both phases have the mean density, which is off by their Atwood number.
  void diagnose_inertia() {
    const auto& [first, second] = setup_.model.phases;
    const double ratio = ratio_of(first.density, second.density), atwood = (ratio - 1) / (ratio + 1);
    // Buoyancy works against the higher viscosity, and any other source may drive the lower one alone.
    const bool is_driven = has_given_speed() || plan_.flow.stream != Vec3();
    const double reynolds =
        is_driven ? std::max(plan_.flow.reynolds, plan_.buoyant_reynolds) : plan_.buoyant_reynolds;
    if (ratio > fair_density_ratio && atwood * reynolds > 1)
      root_.fail(&PhaseSetup::phase_key,
                 "the density ratio is {:.4g}, and at a Reynolds number of {:.3g} it matters that both "
                 "phases of this model have the same inertia. "
                 "Remove `model`, for the phase field. Or for a shape at rest, give them one density and "
                 "their weights as body_force",
                 ratio, reynolds);
    if (ratio > fair_density_ratio)
      warnings_.add(
          "The density ratio is {:.4g}, past the limit of {:g}. The phases have their own weights, but both "
          "have the inertia of the mean density, so only shapes at rest and creeping flows are right.",
          ratio, fair_density_ratio);
  }

  void diagnose_coexistence() {
    const std::array<double, 2>& held = plan_.mixture.coexistence.densities;
    const auto& [first, second] = setup_.model.phases;
    const double unit = plan_.carrier.density, liquid = std::max(first.density, second.density);
    if (ratio_of(liquid, unit * std::ranges::max(held)) > 2)
      root_.fail(
          &PhaseSetup::reference_density_key,
          "at this interaction the liquid has {:.4g} kg/m^3, not {:.4g}; give reference_density = {:.4g}",
          unit * std::ranges::max(held), liquid, liquid / std::ranges::max(held));
    if (std::max(ratio_of(first.density, unit * held[0]), ratio_of(second.density, unit * held[1])) > 1.3)
      warnings_.add(
          "The phases will settle at {:.4g} and {:.4g} kg/m^3, and change their volumes to get there. The "
          "interaction and the forcing limit the density ratio to {:.3g}, where {:.4g} is given.",
          unit * held[0], unit * held[1], ratio_of(held[0], held[1]),
          ratio_of(first.density, second.density));
  }

  void diagnose_viscosities() {
    const lbm::Mixture& mixture = plan_.mixture;
    const auto [low, high] = std::minmax(
        {mixture.viscosities[0] * mixture.densities[0], mixture.viscosities[1] * mixture.densities[1]});
    if (high / low > most_viscosity_ratio * (1 + 1e-9))
      root_.fail(&PhaseSetup::phase_key,
                 "the viscosity ratio is {:.4g}, past the limit of {:g}; raise the lower one. Beyond {:g} it "
                 "hardly changes the flow of the other phase",
                 high / low, most_viscosity_ratio, fair_viscosity_ratio);
    if (high / low > fair_viscosity_ratio * (1 + 1e-9))
      warnings_.add(
          "The viscosity ratio is {:.4g}, past the limit of {:g}, so the interface makes the thicker phase "
          "too thin beside it. Check the result at a finer spacing.",
          high / low, fair_viscosity_ratio);
    if (const double time = lbm::Relaxation{std::ranges::max(mixture.viscosities)}.time(); time > 4)
      warnings_.add(
          "The relaxation time is {:.3g} steps, past the limit of 4, which costs accuracy. {}.", time,
          settings_.options.time_step ? "Lower time.step" : "Raise the spacing, or use the phase field");
  }

  void diagnose_tension() {
    if (plan_.flow.time_step > plan_.longest_stable_step * (1 + 1e-9))
      root_.fail(
          &PhaseSetup::tension_key,
          "capillary waves would grow at a time step of {:.3g} s; remove time.step, or give at most {:.3g} s",
          plan_.flow.time_step, 0.99 * plan_.longest_stable_step);
    const auto& [first, second] = setup_.model.phases;
    const int thinner = first.viscosity < second.viscosity ? 0 : 1;
    if (!settings_.options.time_step && plan_.viscous_slowdown > 10 &&
        ratio_of(first.viscosity, second.viscosity) > 20)
      warnings_.add(
          "The low viscosity of '{}' makes the time step {:.0f} times shorter. A higher one saves steps, and "
          "leaves shapes at rest as they are.",
          setup_.names[thinner], plan_.viscous_slowdown);
  }

  void diagnose_inlet_or_outlet(const lbm::Patch& patch) {
    const Vec3 extent = patch.bounds.upper - patch.bounds.lower;
    double head = 0, fraction = 0;
    for (int axis = 0; axis < 3; ++axis) head += std::abs(plan_.contrast[axis]) * extent[axis];
    if (lbm::gives_pressure(patch.condition) &&
        !setup_.model.flow.boundary_values[patch.index].pressure.varies_in_space &&
        head > 0.05 * (plan_.source_pressure - (plan_.gradient_excess == Vec3() ? 0 : head)) +
                   1e-9 * norm(plan_.contrast) * norm(extent))
      warnings_.add(
          "{}: the pressure here is hydrostatic with the weight of '{}', and would be {:.3g} Pa different "
          "with that of '{}', which it drives in or out. Give it as a function of the height.",
          patch.given().name, setup_.names[0], head, setup_.names[1]);
    const std::optional<int> entering = setup_.model.patches[patch.index].entering;
    const std::vector<int> links = patch.some_links(256);
    for (const int link : links)
      fraction += setup_.model.start(plan_.carrier.domain->grid().cell_at(patch.crossing(link).cell)) /
                  count_of(links);
    const bool may_enter = lbm::gives_pressure(patch.condition) || patch.inflow(patch.shape(0)) > 0;
    if (entering && may_enter && !is(PhaseModel::phase_field) && !setup_.model.starts_mixed &&
        std::abs(fraction - *entering) > 0.9)
      warnings_.add(
          "{}: there is no '{}' at this opening at the start. A slow inflow dissolves in the other phase "
          "before it forms an interface, and walls draw none in. Begin with a layer of it, some cells deep.",
          patch.given().name, setup_.names[*entering]);
  }

  /// An opening usually pushes much harder than a step holds.
  void diagnose_staircase() {
    const lbm::Domain& domain = *setup_.model.flow.domain;
    if (plan_.contrast == Vec3() || std::ranges::any_of(domain.patches, lbm::is_inlet_or_outlet)) return;
    const auto oblique = std::ranges::find_if(
        domain.crossings, [](const lbm::Crossing& crossing) { return !crossing.normal_axis(); });
    if (oblique != domain.crossings.end())
      warnings_.add(
          "The wall at {} m is oblique, and its staircase can hold a drop that should slide. Lay a flat wall "
          "along an axis, and tilt the force instead.",
          format_point(domain.place_of(*oblique)));
  }

  void diagnose_interaction() {
    if (!setup_.model.surface_tension && !settings_.options.time_step)
      warnings_.add(
          "The surface tension is {:.4g} N/m, which follows from the time step. Give surface_tension or "
          "time.step to choose it.",
          plan_.surface_tension);
    if (std::isnan(plan_.spurious_speed))
      warnings_.add(
          "A small drop diverges at this interaction and a relaxation time of {:.4g}, so only flat "
          "interfaces may hold. The limits are about {} and 0.53. Weaken the interaction, or lower the "
          "spacing.",
          lbm::Relaxation{std::ranges::min(plan_.mixture.viscosities)}.time(),
          is(PhaseModel::shan_chen) ? 5 : -5.5);
  }

  void diagnose_speed() {
    const double capillary = plan_.capillary_number;
    if (has_bound_step(setup_) && plan_.flow.mach >= lbm::impossible_mach)
      root_.fail(&PhaseSetup::tension_key,
                 "with the time step that gives it, the flow of {:.3g} m/s would run at a Mach number of "
                 "{:.3g} on the lattice, past the limit of {:g}. {}",
                 plan_.flow.speed, plan_.flow.mach, lbm::impossible_mach, remedy_for(setup_, settings_));
    const bool is_driven = has_given_speed() || plan_.flow.stream != Vec3();  // by more than buoyancy
    if (capillary > most_fair_capillary)
      warnings_.add(
          "The capillary number may reach {:.3g}, past the limit of {:g}. The flow then draws drops into "
          "threads thinner than the interface, and the spacing decides how they break.",
          capillary, most_fair_capillary);
    if (is(PhaseModel::free_energy) && is_driven && capillary > 0 && capillary < least_fair_capillary)
      warnings_.add(
          "The capillary number is only {:.3g}, below the limit of {:g}. Diffusion between drops may then "
          "move the phases as fast as the flow does.",
          capillary, least_fair_capillary);
    if (!is(PhaseModel::free_energy) && (is_driven || !is(PhaseModel::phase_field)) && capillary > 0 &&
        plan_.spurious_speed > plan_.flow.speed)
      warnings_.add(
          "The capillary number is only {:.3g}, below the limit of {:.3g} at which spurious currents of "
          "{:.3g} m/s are as fast as the flow. A free energy has none.",
          capillary, capillary * plan_.spurious_speed / plan_.flow.speed, plan_.spurious_speed);
    if (const double limit = is(PhaseModel::phase_field) ? lbm::resolved_limit : fair_cell_reynolds;
        plan_.flow.cell_reynolds > limit)
      warnings_.add(
          "The cell Reynolds number may reach {:.3g}, past the limit of {:g}, so the flow is not resolved "
          "and may diverge. Lower the spacing.",
          plan_.flow.cell_reynolds, limit);
    if (plan_.compression > fair_compression)
      warnings_.add(
          "The pressure may compress the lattice by {:.0f} %, past the limit of {:g} %, which changes the "
          "volumes of the phases. {}.",
          100 * plan_.compression, 100 * fair_compression, remedy_for(setup_, settings_));
  }

  void diagnose_angles() {
    constexpr double least = 45;
    if (std::abs(setup_.model.strongest_wetting()) > std::cos((least - 1e-6) * pi / 180))
      warnings_.add(
          "The model holds contact angles from {:g} to {:g} degrees. Beyond them the angle may be off by 10 "
          "degrees or more, or a film may form.",
          least, 180 - least);
  }

  const Section& root_;
  const PhaseSetup& setup_;
  const FlowRun& settings_;
  const lbm::PhasePlan& plan_;
  Warnings& warnings_;
};

/// A population that changes by less than its last digit does not change. `gain` is the speed that the force
/// adds in a step.
void diagnose_rounding(double gain, double speed, lbm::Storage storage, Result& result) {
  const double digit = std::array{1.5e-4, 2e-8, 4e-17}[static_cast<int>(storage)];
  const bool is_half = storage == lbm::Storage::float16;
  if (gain > 0 && digit * speed > 5e-3 * gain)
    result.warn("The force adds so little in a step that rounding may swallow {:.2g} % of it. Set {}.",
                std::min(100.0, 100 * digit * speed / gain),
                is_half ? "lattice.storage = \"full\"" : "precision = \"double\"");
}

}  // namespace

void diagnose_plan(const Section& root, const PhaseSetup& setup, const FlowRun& settings,
                   const lbm::PhasePlan& plan, Warnings& warnings) {
  PlanDiagnostics(root, setup, settings, plan, warnings).diagnose();
  diagnose_ramp(plan.flow, settings, warnings);
}

void diagnose_speed(const lbm::PhaseFlow& flow, const PhaseSetup& setup, const FlowRun& settings,
                    Result& result) {
  diagnose_mach(flow.peak_mach(), remedy_for(setup, settings), result);
}

void diagnose_run(const lbm::PhaseFlow& flow, std::array<double, 2> first_volumes,
                  std::span<const lbm::PhasePatchFlux> fluxes, const PhaseSetup& setup,
                  const lbm::PhasePlan& plan, Result& result) {
  const bool has_vapour = setup.model.model == PhaseModel::liquid_vapour;
  const double spacing = plan.carrier.domain->grid().spacing, unit = spacing / plan.flow.time_step;
  const Vec3 first = plan.flow.time_step * plan.carrier.acceleration().at({}, 0);
  // The populations of a liquid and its vapour are as large as those of a fast flow.
  diagnose_rounding(std::max(norm(first), norm(first + unit * plan.mixture.contrast)),
                    has_vapour ? 0.3 * unit : flow.highest_speed(), plan.flow.scheme.storage, result);
  double drift = std::abs(flow.mass().drift());
  for (int phase = 0; phase < 2 && !has_vapour; ++phase) {
    if (flow.measure(phase).saturation > 0) drift = std::max(drift, std::abs(flow.mass(phase).drift()));
    // The volume gained beyond what entered, over the most that the phase had or that entered.
    double gain = flow.measure(phase).volume - first_volumes[phase];
    double most = std::max(flow.measure(phase).volume, first_volumes[phase]);
    for (const lbm::PhasePatchFlux& flux : fluxes) {
      gain -= flux.volumes[phase];
      most = std::max(most, flux.volumes[phase]);
    }
    if (const double growth = most > 0 ? gain / most : 0; !setup.model.starts_mixed &&
                                                          setup.model.model != PhaseModel::phase_field &&
                                                          std::abs(growth) > fair_growth)
      result.warn(
          "The volume of '{}' is {:.0f} % {} than what it began with and what entered. Small drops dissolve, "
          "a wetting phase condenses in corners, and pressure compresses both. Lower the spacing.",
          setup.names[phase], 100 * std::abs(growth), growth < 0 ? "less" : "more");
  }
  if (drift > fair_drift)
    result.warn("Rounding changed the mass by {:.2g} %. Set precision = \"double\".", 100 * drift);
  if (flow.compression() > (setup.model.model == PhaseModel::phase_field ? 1 : 1.5) * fair_compression &&
      !has_vapour)
    result.warn(
        "The pressure compressed the lattice by {:.0f} %. Check that the inflow has a way to an "
        "outlet; then give a shorter time.step.",
        100 * flow.compression());
  for (int phase = 0; phase < 2 && !setup.model.starts_mixed; ++phase)
    if (flow.measure(phase).volume == 0 && first_volumes[phase] == 0)
      result.warn("There is no '{}' at the start or at the end. Check the region of '{}' and its unit.",
                  setup.names[phase], setup.names[1]);
}

}  // namespace fieldline
