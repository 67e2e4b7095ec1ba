#include "fieldline/lbm/phase_flow.hpp"

#include "lbm/domain/stencils.hpp"
#include "lbm/flow/boundary_updater.hpp"
#include "lbm/flow/divergence_check.hpp"
#include "lbm/flow/packing.hpp"
#include "lbm/multiphase/phase_bodies.hpp"
#include "lbm/multiphase/phase_start.hpp"
#include "ranks/archive.hpp"

namespace fieldline::lbm {
namespace {

/// Between checks for divergence. The totals of two phases cost several steps.
constexpr int checked_steps = 500;
/// The compression of what is left of a phase below so many does not count.
constexpr double least_compressed_cells = 30;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double MassBalance::drift() const {
  const double scale = std::max({std::abs(initial), std::abs(present), std::abs(entered)});
  return scale > 0 ? (present - initial - entered) / scale : 0;
}

struct PhaseFlow::Parts {
  Parts(const Device& device, const PhaseFlowModel& model, PhasePlan its_plan)
      : phases(model.phases),
        surfaces(model.flow.domain),
        plan(std::move(its_plan)),
        units(plan.carrier, plan.flow),
        patches(Patch::all_of(plan.carrier)),
        solver(device, plan.carrier.domain, plan.flow.scheme, plan.mixture),
        boundaries(plan.carrier, plan.flow, patches, {&solver.fluid(), 1}),
        gradient(plan.carrier.hydrostatic_gradient()),
        is_open(std::ranges::any_of(surfaces->patches, gives_pressure)) {
    std::vector<double> cosines(patches.size()), receding(cosines);
    for (int n = 0; n < count_of(model.patches); ++n) {
      cosines.at(n) = model.patches[n].cosine();
      receding[n] = model.patches[n].receding_cosine();
      if (const auto& phase = model.patches[n].entering) solver.set_entering_phase(n, *phase);
    }
    for (const Patch& patch : patches)
      if (is_inlet_or_outlet(patch.condition)) flux_meters.push_back(solver.flux_meter(patch.index));
    solver.set_wetting(*surfaces, cosines, receding);
    if (!is_open || has_vapour()) plan.flow.reference_pressure = -dot(gradient, grid().bounds().center());
    start(model);
    reference.pressure_gradient = grid().spacing / (3 * units.pressure) * plan.gradient_excess;
    totals = solver.totals();
    followed = totals.phases[0].volume < totals.phases[1].volume ? 0 : 1;
    totals.phases[followed].center = find_center(surfaces->fluid, [&](const Index3& cell) {
      return followed == 1 ? model.start(cell) : 1 - model.start(cell);
    });
    renew_totals();
    first = totals;
  }

  void renew_totals() {
    // In whole cells, so that the rounding of the sums does not depend on when they were last taken.
    const Vec3 last = totals.phases[followed].center;
    reference.centers[followed] = {std::round(last.x), std::round(last.y), std::round(last.z)};
    totals = solver.totals(reference);
    for (const PhaseTotals::Phase& phase : totals.phases)
      if (has_field() && phase.volume > least_compressed_cells)
        most_compression = std::max(most_compression, std::pow(phase.fourth_power / phase.volume, 0.25));
  }
  [[nodiscard]] bool has_field() const { return plan.mixture.model == PhaseModel::phase_field; }

  [[nodiscard]] const VoxelGrid& grid() const { return surfaces->grid(); }
  [[nodiscard]] double cells() const { return static_cast<double>(solver.fluid().fluid_cells()); }
  [[nodiscard]] bool has_vapour() const { return plan.mixture.model == PhaseModel::liquid_vapour; }

  void start(const PhaseFlowModel& model) {
    // A liquid and its vapour begin with the densities that were given.
    std::array<double, 2> ends{-1, 1};
    const Coexistence& flat = plan.mixture.coexistence;
    for (int n = 0; n < 2 && has_vapour(); ++n)
      ends[n] = (phases[n].density / plan.carrier.density - flat.order_parameter_at(0)) /
                (flat.order_parameters[1] - flat.order_parameter_at(0));
    const Solver::OfCell<PhaseSolver::Start> cell_start =
        [this, ends, fraction = model.start,
         velocity = model.flow.initial_velocity.value_or(VectorQuantity()),
         pressure = is_open && !has_vapour() ? guess_pressure(patches, grid().spacing)
                                             : Quantity(plan.flow.reference_pressure)](const Index3& cell) {
          const Vec3 place = grid().center_of(cell);
          return PhaseSolver::Start{
              std::lerp(ends[0], ends[1], fraction(cell)), velocity.at(place, 0) / units.speed,
              (pressure.at(place, 0) - plan.flow.reference_pressure) / (3 * units.pressure)};
        };
    if (model.starts_mixed) return solver.set_cells(cell_start);
    const std::vector<std::vector<double>> given = transformed(patches, [](const Patch& patch) {
      return gives_pressure(patch.condition) ? patch.shape(0) : std::vector<double>();
    });
    const PressureAt pressure_at = [&](const Crossing& crossing) -> std::optional<double> {
      if (given[crossing.patch].empty()) return std::nullopt;
      return (given[crossing.patch][patches[crossing.patch].link_of(0, crossing)] -
              plan.flow.reference_pressure) /
             (3 * units.pressure);
    };
    const Vec3 force = units.time / units.speed * plan.carrier.acceleration().at({}, 0);
    const double level = start_in_balance(solver, plan.mixture, cell_start, force, pressure_at);
    if (is_open) plan.flow.reference_pressure += 3 * units.pressure * level;
  }

  /// Where the plan `may_restart`.
  void require_short_step(bool is_broken) const {
    const double now = solver.fluid().steps(), mach = most_speed / sound_speed;
    // A compression that is still growing will be higher by the end.
    const double growth =
        now > checked_steps && plan.flow.steps > 0 ? std::clamp(plan.flow.steps / now, 1.0, 3.0) : 1;
    const double factor = is_broken ? 0.4
                          : most_compression > 2 * plan.usual_compression
                              ? std::sqrt(plan.usual_compression / (growth * most_compression))
                          : mach > most_mach ? 0.6 * most_mach / mach
                                             : 1;
    if (factor < 1)
      throw StepOutgrown(
          fmt::format("by {:.4g} s the flow has outgrown its time step; give a time.step below {:.2g} s",
                      now * units.time, factor * units.time),
          factor * units.time);
  }

  void check() {
    renew_totals();
    const Totals& fluid = totals.fluid;
    most_speed = std::max(most_speed, fluid.most_speed);
    constexpr double broken_indicator = 4;  // the phases have -1 and 1, and overshoot by far less
    const bool is_whole = std::isfinite(fluid.square_speed + totals.order_parameter) &&
                          fluid.most_speed < broken_speed && totals.most_indicator < broken_indicator;
    if (plan.flow.may_restart) require_short_step(!is_whole);
    if (is_whole) return;
    const auto [low, high] = std::ranges::minmax(plan.mixture.viscosities);
    throw RunError(
        "the flow diverged by step {} ({:.4g} s), at relaxation times of {:.6g} and {:.6g} and a capillary "
        "number of {:.2g}. Lower the spacing, or {}",
        solver.fluid().steps(), solver.fluid().steps() * units.time, Relaxation{low}.time(),
        Relaxation{high}.time(), plan.capillary_number,
        !has_interaction(plan.mixture.model) ? fmt::format("give a time.step below {:.2g} s", units.time / 2)
                                             : "weaken the interaction or the forcing");
  }

  [[nodiscard]] double pressure_of(double on_lattice, Vec3 place) const {
    const double level = is_open        ? (plan.flow.steps == 0 ? boundaries.outlet_offset() / 3 : 0)
                         : has_vapour() ? -plan.mixture.coexistence.pressure
                                        : totals.pressure / cells();
    return 3 * (on_lattice - level) * units.pressure + plan.flow.reference_pressure + dot(gradient, place);
  }

  [[nodiscard]] double saturation_of(int phase) const {
    if (!has_field() || totals.phases[0].volume == 0 || totals.phases[1].volume == 0)
      return totals.phases[phase].volume / cells();
    return (1 + (2 * phase - 1) * totals.order_parameter / (cells() + totals.fluid.density)) / 2;
  }

  /// Of one phase or of both, from the sums of the two lattices.
  [[nodiscard]] double mass_of(double amount, double phi, std::optional<int> phase) const {
    if (has_vapour()) return phase ? nan : amount * plan.carrier.density;
    double mass = 0;
    for (int n = 0; n < 2; ++n)
      if (phase.value_or(n) == n) mass += phases[n].density * (amount + (2 * n - 1) * phi) / 2;
    return mass / plan.mixture.coexistence.densities[0];
  }

  [[nodiscard]] PhaseSample sample_of(const PhaseState& state, Vec3 place) const {
    const double fraction = std::clamp((1 + state.indicator) / 2, 0.0, 1.0);
    return {
        units.speed * state.velocity, pressure_of(state.pressure, place),
        !has_interaction(plan.mixture.model)
            ? std::lerp(phases[0].density, phases[1].density, fraction)
            : mass_of(1 + state.density, plan.mixture.coexistence.order_parameter_at(state.indicator), {}),
        fraction};
  }

  std::array<Phase, 2> phases;
  std::shared_ptr<const Domain> surfaces;
  PhasePlan plan;
  Units units;
  std::vector<Patch> patches;
  PhaseSolver solver;
  BoundaryUpdater boundaries;
  Vec3 gradient;
  bool is_open;
  std::vector<std::function<PhaseFlux()>> flux_meters;
  PhaseSolver::Reference reference;
  int followed = 1;  ///< the lesser phase at the start
  PhaseTotals first, totals;
  double most_speed = 0, most_compression = 0;
  int next_check = 0;
};

PhaseFlow::PhaseFlow(const Device& device, const PhaseFlowModel& model, const PhasePlan& plan)
    : parts_(std::make_unique<Parts>(device, model, plan)) {}
PhaseFlow::PhaseFlow(PhaseFlow&&) noexcept = default;
PhaseFlow& PhaseFlow::operator=(PhaseFlow&&) noexcept = default;
PhaseFlow::~PhaseFlow() = default;

void PhaseFlow::advance(int steps, const std::function<void()>& pause) {
  Parts& p = *parts_;
  for (const int end = this->steps() + steps; this->steps() < end; p.check())
    p.boundaries.advance_to_check(p.solver, p.next_check, checked_steps, end, pause);
}

void PhaseFlow::serialize(Archive& archive) {
  Parts& p = *parts_;
  p.solver.fluid().serialize(archive);
  p.boundaries.serialize(archive);
  archive.members("phases")("first", p.first)("totals", p.totals)("most_speed", p.most_speed)(
      "next_check", p.next_check)("most_compression", p.most_compression);
}

const PhaseSolver& PhaseFlow::solver() const { return parts_->solver; }
double PhaseFlow::time() const { return steps() * parts_->units.time; }
double PhaseFlow::highest_speed() const { return parts_->units.speed * parts_->totals.fluid.most_speed; }
Vec3 PhaseFlow::mean_velocity() const {
  return parts_->units.speed / parts_->cells() * parts_->totals.fluid.velocity;
}
double PhaseFlow::peak_mach() const { return parts_->most_speed / sound_speed; }
double PhaseFlow::compression() const {
  if (parts_->has_field()) return parts_->most_compression;
  return std::abs(parts_->totals.fluid.density - parts_->first.fluid.density) / parts_->cells();
}

Totals PhaseFlow::compare() {
  Parts& p = *parts_;
  Totals totals = p.solver.compare().fluid;
  const double slow = p.plan.slow_speed / p.units.speed;
  if (p.plan.flow.speed == 0) totals.square_speed = std::max(totals.square_speed, p.cells() * slow * slow);
  return totals;
}

PhaseMeasure PhaseFlow::measure(int phase) const {
  const Parts& p = *parts_;
  const PhaseTotals::Phase& sums = p.totals.phases.at(phase);
  const double factor = sums.volume > 0 ? 1 : nan;
  const double saturation = p.saturation_of(phase);
  return {saturation * p.cells() * p.plan.carrier.cell_volume(),
          saturation,
          {factor * (p.grid().origin + p.grid().spacing * sums.extent.lower),
           factor * (p.grid().origin + p.grid().spacing * sums.extent.upper)},
          factor * (p.grid().origin + p.grid().spacing * sums.center),
          factor * p.units.speed / sums.volume * sums.velocity,
          p.pressure_of(sums.mean_pressure, p.grid().bounds().center())};
}

double PhaseFlow::interface_area() const {
  return parts_->totals.area * parts_->plan.carrier.cell_volume() / parts_->grid().spacing;
}

std::array<std::vector<PhaseBody>, 2> PhaseFlow::find_bodies() const {
  const Parts& p = *parts_;
  const double volume = p.plan.carrier.cell_volume(), spacing = p.grid().spacing;
  std::array<std::vector<PhaseBody>, 2> bodies = lbm::find_bodies(p.solver, p.has_field());
  for (std::vector<PhaseBody>& of_phase : bodies)
    for (PhaseBody& body : of_phase)
      body = {volume * body.volume, volume / spacing * body.area, p.grid().origin + spacing * body.center,
              p.units.speed * body.velocity};
  return bodies;
}

MassBalance PhaseFlow::mass(std::optional<int> phase) const {
  const Parts& p = *parts_;
  const double volume = p.plan.carrier.cell_volume();
  const auto held = [&](const PhaseTotals& totals) {
    return volume * p.mass_of(p.cells() + totals.fluid.density, totals.order_parameter, phase);
  };
  MassBalance balance{held(p.first), held(p.totals)};
  for (const auto& meter : p.flux_meters) {
    const PhaseFlux passed = meter();
    balance.entered += volume * p.mass_of(passed.mass, passed.order_parameter, phase);
  }
  // What rounding leaves of a phase that was never there.
  if (phase && p.has_field() &&
      std::max({balance.initial, balance.present, std::abs(balance.entered)}) <
          1e-6 * volume * p.cells() * p.phases[*phase].density &&
      p.saturation_of(*phase) == 0)
    return {};
  return balance;
}

std::function<PhasePatchFlux()> PhaseFlow::flux_meter(int patch) const {
  const Parts& p = *parts_;
  const Patch& links = p.patches.at(patch);
  return [&p, center = links.center(), area = links.total_area, meter = p.solver.flux_meter(patch),
          means = p.solver.sampler(mean_over(links))] {
    double pressure = 0;
    for (const PhaseState& part : means()) pressure += part.pressure;
    const PhaseFlux passed = meter();
    PhasePatchFlux flux{{area, 0, p.pressure_of(pressure, center)}};
    for (int n = 0; n < 2; ++n) {
      flux.flow_rates[n] = passed.flow_rates[n] * p.units.flow_rate;
      flux.total.flow_rate += flux.flow_rates[n];
      flux.volumes[n] = passed.volumes[n] * p.plan.carrier.cell_volume();
    }
    return flux;
  };
}

std::function<Load()> PhaseFlow::load_meter(int patch, Vec3 center) const {
  const Parts& p = *parts_;
  const Domain& domain = *p.surfaces;
  const double spacing = p.grid().spacing, face = p.plan.carrier.cell_volume() / spacing;
  // Of the pressure that the lattice does not carry: its hydrostatic part, and a level of 1.
  Load hydrostatic, of_level;
  for (const Crossing& crossing : domain.crossings) {
    if (crossing.patch != patch) continue;
    const Vec3 way = vector_of(domain.velocities[crossing.direction]),
               area = 6 * domain.velocities.weight(crossing.direction) * face * way;
    const Vec3 place = p.grid().center_of(p.grid().cell_at(crossing.cell)) + spacing / 2 * way;
    const Vec3 force = dot(p.gradient, place) * area;
    hydrostatic = hydrostatic + Load{force, cross(place - center, force)};
    of_level = of_level + Load{area, cross(place - center, area)};
  }
  return [=, &p, meter = p.solver.load_meter(domain, patch, (center - p.grid().origin) / spacing)] {
    const auto [force, torque] = meter();
    const double level = p.pressure_of(0, {});
    return hydrostatic + Load{level * of_level.force + p.units.force * force,
                              level * of_level.torque + p.units.force * spacing * torque};
  };
}

std::function<std::vector<PhaseSample>()> PhaseFlow::sampler(std::vector<Vec3> points) const {
  const Parts& p = *parts_;
  const Stencils stencils = interpolate_at(*p.surfaces, points);
  return [&p, points = std::move(points), starts = stencils.cells.starts, read = p.solver.sampler(stencils)] {
    std::vector<PhaseSample> samples;
    for (const PhaseState& state : read()) {
      const std::size_t n = samples.size();
      samples.push_back(starts[n] < starts[n + 1] ? p.sample_of(state, points[n])
                                                  : PhaseSample{{nan, nan, nan}, nan, nan, nan});
    }
    return samples;
  };
}

std::vector<PhaseSample> PhaseFlow::read_rows(int first, int count) const {
  const Parts& p = *parts_;
  const std::vector<PhaseState> states = p.solver.read_rows(first, count);
  std::vector<PhaseSample> samples(states.size());
  const int width = p.grid().size[0];
#pragma omp parallel for
  for (int row = first; row < first + count; ++row)
    for (int x = 0; x < width; ++x)
      if (const std::size_t n = std::size_t{1} * (row - first) * width + x;
          p.surfaces->fluid.row(row)[x] != 0)
        samples[n] = p.sample_of(states[n], p.grid().center_of(p.grid().cell_in_row(row, x)));
  return samples;
}

}  // namespace fieldline::lbm
