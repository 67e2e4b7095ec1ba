#include "lbm/multiphase/phase_trials.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "lbm/multiphase/phase_start.hpp"

namespace fieldline::lbm {
namespace {

/// In cells: enough for a drop or a meniscus several interfaces wide.
constexpr int side = 48, slit = 24;

/// The second phase fills a circle or, with fewer rows, a band in the middle. With a `cosine`, of its contact
/// angle, the rows lie between walls.
PhaseSolver make_trial(Mixture mixture, int rows, std::optional<double> cosine = std::nullopt) {
  mixture.contrast = mixture.first_force = {};
  const VoxelGrid grid{.size = {side, rows, 1}, .is_periodic = {true, !cosine, false}};
  const auto domain = std::make_shared<const Domain>(Domain{VelocitySet(9), {grid, true}, {Condition::wall}});
  PhaseSolver solver(Device::open("cpu"), domain, {Storage::float64}, mixture);
  solver.set_wetting(*domain, std::array{cosine.value_or(0)});
  const double slope = has_interaction(mixture.model) ? 0.6 : mixture.coexistence.slope;
  start_in_balance(solver, mixture, [=](const Index3& cell) {
    const double away = std::hypot(cell[0] - side / 2, rows == side ? cell[1] - side / 2 : 0);
    if (!cosine || *cosine == 0 || mixture.model != PhaseModel::phase_field)
      return PhaseSolver::Start{std::tanh(slope * (side / 4.0 - away))};
    // Its menisci begin as arcs, as they would swing for long.
    const double radius = slit / 2.0 / *cosine,
                 from_center = std::max(0.0, (side / 4.0 + radius - away) * (radius > 0 ? 1 : -1));
    return PhaseSolver::Start{std::tanh(
        slope * (std::copysign(std::hypot(from_center, cell[1] + 0.5 - slit / 2.0), radius) - radius))};
  });
  return solver;
}

/// Only with a velocity shift does a state at rest depend on more than the ratio of the viscosities. These
/// settle soonest.
void hasten(Mixture& mixture) {
  if (mixture.forcing == PhaseForcing::velocity_shift) return;
  const double root = std::clamp(std::sqrt(mixture.viscosities[0] / mixture.viscosities[1]), 0.25, 4.0);
  mixture.viscosities = {root / 6, 1 / (6 * root)};
}

/// Near enough for a start.
Coexistence guess_coexistence(const Mixture& mixture, bool second_is_denser) {
  Coexistence flat;
  if (mixture.model == PhaseModel::shan_chen) {
    for (int round = 0; round < 50; ++round)
      flat.order_parameters[1] = std::tanh(mixture.interaction * flat.order_parameters[1] / 2);
    flat.order_parameters[0] = -flat.order_parameters[1];
    return flat;
  }
  // Near the critical point, at a density of ln 2 and G = -4, the phases part with the root of the depth.
  const double critical = std::numbers::ln2, depth = -mixture.interaction - 4;
  flat.order_parameters = {critical * std::exp(-1.7 * std::sqrt(depth)),
                           critical + std::sqrt(depth) + 0.22 * depth};
  if (!second_is_denser) std::swap(flat.order_parameters[0], flat.order_parameters[1]);
  flat.densities = flat.order_parameters;
  return flat;
}

/// The integral of the normal less the tangential pressure across one of the two interfaces (Shan 2008). What
/// the forcing adds to the former is missing from the pressure of the cells.
double integrate_tension(const Mixture& mixture, const std::vector<PhaseState>& cells) {
  const auto psi = [&](int x, int component) {
    const PhaseState& cell = cells[(x + side) % side];
    if (mixture.model == PhaseModel::liquid_vapour)
      return -std::expm1(-1 - cell.density) / std::numbers::sqrt2;
    return (1 + cell.density +
            (component == 0 ? -1 : 1) * mixture.coexistence.order_parameter_at(cell.indicator)) /
           2;
  };
  double sum = 0;
  for (int x = 0; x < side; ++x) {
    sum += cells[0].pressure - cells[x].pressure;
    for (const int n : {0, 1})
      sum += mixture.interaction / 18 * psi(x, 1 - n) * (psi(x - 1, n) - 2 * psi(x, n) + psi(x + 1, n));
  }
  return sum / 2;
}

}  // namespace

Coexistence find_coexistence(Mixture mixture, bool second_is_denser) {
  const bool has_two = mixture.model == PhaseModel::shan_chen;
  if (has_two ? !(mixture.interaction >= 2.2) : !(mixture.interaction <= -4.1))
    throw InputError("at an interaction of {:g} the phases mix; it must be {}", mixture.interaction,
                     has_two ? "at least 2.2" : "at most -4.1");
  mixture.coexistence = guess_coexistence(mixture, second_is_denser);
  hasten(mixture);
  PhaseSolver solver = make_trial(mixture, 1);
  for (int round = 0; round < 40 && (round < 4 || solver.totals().fluid.most_speed > 1e-8); ++round)
    solver.advance(1000);
  const std::vector<PhaseState> cells = solver.read_rows(0, 1);
  Coexistence flat{.pressure = cells[0].pressure, .surface_tension = integrate_tension(mixture, cells)};
  const auto phi_in = [&](int x) { return mixture.coexistence.order_parameter_at(cells[x].indicator); };
  flat.order_parameters = {phi_in(0), phi_in(side / 2)};
  flat.densities = {1 + cells[0].density, 1 + cells[side / 2].density};
  for (int x = 0; x < side / 2; ++x) {
    const double rise = phi_in(x + 1) - phi_in(x);
    if (std::abs(rise) > std::abs(flat.slope)) flat.slope = rise;
    if (has_two) flat.dip = std::max(flat.dip, cells[0].density - cells[x].density);
  }
  if (!(flat.surface_tension > 1e-5 && std::ranges::min(flat.densities) > 0 &&
        solver.totals().fluid.most_speed < 1e-2))
    throw InputError(
        "with this forcing a flat interface is not stable at an interaction of {:g}; bring it nearer to {}",
        mixture.interaction, usual_interaction(mixture.model));
  return flat;
}

double find_adhesion(Mixture mixture) {
  constexpr double cosine = 0.6;
  hasten(mixture);
  mixture.coexistence.adhesion = 1;
  double rise = 0;
  for (const double sign : {-1, 1}) {
    PhaseSolver solver = make_trial(mixture, slit, sign * cosine);
    solver.advance(2500);
    const std::vector<PhaseState> middle = solver.read_rows(slit / 2, 1);
    rise += sign * (middle[0].pressure - middle[side / 2].pressure) / 2;
  }
  if (!(rise > 0))
    throw InputError("a meniscus is not stable at an interaction of {:g}; weaken it", mixture.interaction);
  return 2 * mixture.coexistence.surface_tension * cosine / slit / rise;
}

double find_spurious_speed(const Mixture& mixture, double cosine) {
  const auto settle = [](PhaseSolver solver) {
    solver.advance(2000);
    const Totals totals = solver.totals().fluid;
    return std::isfinite(totals.square_speed) ? totals.most_speed : Bounds::infinity;
  };
  const double speed = std::max(settle(make_trial(mixture, side)),
                                cosine == 0 ? 0 : settle(make_trial(mixture, slit, cosine)));
  return speed < sound_speed ? speed : NAN;
}

}  // namespace fieldline::lbm
