#include "problems/flow/diagnostics.hpp"

namespace fieldline {
namespace {

void diagnose_turbulence(const lbm::FlowModel& model, const lbm::FlowPlan& plan,
                         const lbm::FlowOptions& options, Warnings& warnings) {
  const int finest = count_of(plan.finer);
  if (plan.has_eddies() && !options.smagorinsky && !options.qr)
    warnings.add(
        Severity::grave,
        "The cells do not resolve this flow (cell Reynolds number {:.3g}), so an eddy viscosity stands "
        "for what they miss. {}",
        std::ldexp(plan.cell_reynolds, -finest),
        model.domain->velocities.dimensions() == 2
            ? "Turbulence needs three dimensions: in a plane, its eddies last too long."
        : plan.modelled_walls.empty() ? "Its own error is not in the bars."
                                      : "Walls with a turbulent boundary layer have a wall model, "
                                        "whose own error is not in the bars.");
  for (int patch = 0; patch < count_of(model.boundary_values); ++patch)
    if (model.boundary_values[patch].roughness > 0 && std::ranges::count(plan.modelled_walls, patch) == 0)
      warnings.add(Severity::grave,
                   "{}: the roughness has no effect. It needs the wall model, and so a "
                   "flow of three dimensions that the cells do not resolve, with an eddy viscosity.",
                   model.boundary_values[patch].name);
}

}  // namespace

void diagnose_mach(double peak, std::string_view remedy, Result& result) {
  if (peak > 1.2 * lbm::most_mach)
    result.warn("The flow reached a Mach number of {:.2g} on the lattice, which costs accuracy. {}.", peak,
                remedy);
}

void diagnose_ramp(const lbm::FlowPlan& plan, const FlowRun& settings, Warnings& warnings) {
  const lbm::FlowOptions& options = settings.options;
  if (!options.is_steady() && plan.ramp_steps > 0 && !options.ramp &&
      plan.ramp_steps < 4 * plan.crossing_steps)
    warnings.emplace_back(
        "The run is so short that the lattice's sound from the start of the inflow may still ring. "
        "Lengthen it, "
        "or lower lattice.mach.");
  if (!options.is_steady() &&
      settings.span.average_from.value_or(Bounds::infinity) < (plan.ramp_steps - 0.5) * plan.time_step)
    warnings.add("The average begins before the inflow is at its full speed, at {:.3g} s.",
                 plan.ramp_steps * plan.time_step);
}

void diagnose_method(const lbm::Flow& flow, const FlowSettings& settings, Result& result) {
  const lbm::FlowOptions& options = settings.options;
  diagnose_mach(flow.peak_mach(), options.time_step ? "Lower time.step" : "Lower lattice.mach", result);
  if (!options.is_steady() && flow.peak_compression() > 0.15)
    result.warn(
        "The pressure compressed the lattice by up to {:.0f} %, which delays changes of the flow. "
        "Lower {}.",
        100 * flow.peak_compression(), options.time_step ? "time.step" : "lattice.mach");
}

Warnings diagnose_plan(const lbm::FlowModel& model, const lbm::FlowPlan& plan, const FlowSettings& settings) {
  Warnings warnings;
  diagnose_turbulence(model, plan, settings.options, warnings);
  if (const double time = plan.relaxation_on(count_of(plan.finer)).time(); time > 3)
    warnings.add("The relaxation time is {:.3g} steps, which costs accuracy. Lower time.step.", time);
  if (plan.scheme.storage == lbm::Storage::float16 && plan.steps == 0)
    warnings.emplace_back("With 16-bit storage a flow can stop several percent short of its steady state.");
  diagnose_ramp(plan, settings, warnings);
  return warnings;
}

/// The lattice is a little compressible, so it can store what an incompressible fluid could not.
void diagnose_balance(const lbm::Flow& flow, const lbm::FlowModel& model, const lbm::FlowPlan& plan,
                      bool is_steady, Result& result) {
  double net = 0, gross = 0, least_area = Bounds::infinity;
  for (int patch = 0; patch < count_of(model.domain->patches); ++patch) {
    const lbm::Condition condition = model.domain->patches[patch];
    if (!lbm::is_inlet_or_outlet(condition)) continue;
    const lbm::PatchFlux flux = flow.flux_meter(patch)();
    net += flux.flow_rate;
    gross += std::abs(flux.flow_rate);
    least_area = std::min(least_area, flux.area);
  }
  const bool has_inlet = std::ranges::count(model.domain->patches, lbm::Condition::velocity) > 0;
  const double scale = std::max(gross / 2, norm(plan.stream) * least_area);
  if (!has_inlet || !(std::abs(net) > 0.03 * scale)) return;
  const std::string finding = fmt::format(
      "the flows through the inlets and outlets miss their balance by {:.3g} m^3/s", std::abs(net));
  if (is_steady && std::abs(net) > 0.1 * scale)
    throw RunError(
        "{}, so some of the inflow has no way to an outlet; check the obstacles, or lower the spacing",
        finding);
  result.warn(
      "At the end, {}. Check that the inflow has a way to an outlet; then lower lattice.mach or the spacing.",
      finding);
}

}  // namespace fieldline
