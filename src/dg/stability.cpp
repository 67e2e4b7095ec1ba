#include "fieldline/dg/stability.hpp"

#include <map>
#include <random>

#include "base/parallel.hpp"
#include "dg/runge_kutta.hpp"
#include "dg/sheets.hpp"
#include "dg/step_levels.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

constexpr int seeds_in_all = 300, seeds_of_each_sort = 40, rings = 2;
constexpr int iterations = 60, measured_iterations = 10;
constexpr double safety = 0.9;
/// A trial takes a step so much longer than the one that it vouches for.
constexpr double trial_margin = 1.05;
/// The integrator reaches so much farther for a mode that decays than for one that swings.
constexpr double of_oscillation = 1.4;

/// A rough bound, in 1/s, on the eigenvalues of each element: they grow as the inverse of its inscribed
/// radius.
std::vector<double> rough_rates(const Model& model, int order) {
  // Within the element, as the metric acts there, and may be nearly singular at a corner.
  const std::vector<TetrahedronPoint> one = tetrahedron_rule(1).points, several = tetrahedron_rule(3).points;
  std::vector<double> rates(model.material_of.size());
  parallel_for(count_of(rates), [&](int element) {
    for (const TetrahedronPoint& point : model.mesh().is_curved(element) ? several : one) {
      const Chart chart = model.mesh().chart(element, point);
      const auto [a, b, c] = chart.gradients();
      const double inverse_radius = norm(a) + norm(b) + norm(c) + norm(a + b + c);
      const Vec3 damping = model.is_in_pml(element) ? model.pml->stretch(chart.position).rates : Vec3();
      rates[element] =
          std::max(rates[element], 0.5 * (order + 1) * (order + 3) * inverse_radius *
                                           model.material(element).speed() * model.edge_factor(element) +
                                       damping.x + damping.y + damping.z);
    }
    const Material& material = model.material(element);
    rates[element] = material.is_inert ? 1 : rates[element] + of_oscillation * material.rate_of_poles();
  });
  WallFilters filters(model);
  for (const int side : find_sheets(model)) {
    double& rate = rates[side / 4];
    rate = std::max(rate, of_oscillation * filters.of(Sheet(model, side, 0)).rate());
  }
  return rates;
}

/// A material, whether the element borders another, and whether it is in the PML. Rates compare well only
/// within one sort.
std::tuple<int, bool, bool> sort_of(const Model& model, int element) {
  bool is_at_border = false;
  for (int face = 0; face < 4; ++face)
    is_at_border |= model.material_of[model.neighbour(4 * element + face).value_or(element)] !=
                    model.material_of[element];
  return {model.material_of[element], is_at_border, model.is_in_pml(element)};
}

/// The elements with the highest rates, and those around them.
std::vector<int> critical_elements(const Model& model, std::span<const double> rates) {
  std::vector<int> ranked = model.volume->compact_order();
  // Rates count in steps of half a percent, so that equal elements stay together whatever the rounding.
  std::vector<int> ranks(rates.size());
  std::ranges::transform(rates, ranks.begin(),
                         [](double rate) { return static_cast<int>(-200 * std::log(rate)); });
  std::ranges::stable_sort(ranked, {}, [&](int element) { return ranks[element]; });
  std::vector<int> chosen;
  std::map<std::tuple<int, bool, bool>, int> counts;
  for (const int element : ranked) {
    const bool is_among_first = count_of(chosen) < seeds_in_all;
    if (!is_among_first && rates[element] < 0.5 * rates[ranked[0]]) break;
    if (counts[sort_of(model, element)]++ < seeds_of_each_sort || is_among_first) chosen.push_back(element);
  }
  for (int ring = 0; ring < rings; ++ring) {
    for (const int element : std::vector(chosen))
      for (int face = 0; face < 4; ++face)
        if (const auto beyond = model.neighbour(4 * element + face)) chosen.push_back(*beyond);
    sort_unique(chosen);
  }
  return chosen;
}

/// Where it is cut out it has metal walls, which can only raise the largest eigenvalue.
std::shared_ptr<const Model> part_of(const Model& whole, std::span<const int> elements) {
  auto part = std::make_shared<Model>(std::make_shared<VolumeQuery>(submesh(whole.mesh(), elements)));
  part->materials = whole.materials;
  part->walls = whole.walls;
  part->walls.emplace_back();
  part->band = whole.band;
  part->edge_factors = transformed(elements, [&](int element) { return whole.edge_factor(element); });
  Pml pml{{}, whole.pml ? whole.pml->stretch : nullptr, 0, whole.pml ? whole.pml->shift : 0};
  for (int side = 0; side < count_of(part->wall_of); ++side) {
    const int element = elements[side / 4], wall = whole.wall_of[4 * element + side % 4];
    const bool is_cut = wall == Model::no_wall && part->wall_of[side] != Model::no_wall;
    part->wall_of[side] = is_cut ? count_of(whole.walls) : wall;
    part->material_of[side / 4] = whole.material_of[element];
    if (side % 4 == 0) pml.holds.push_back(whole.is_in_pml(element));
  }
  if (whole.pml) part->pml = pml;
  return part;
}

void write_noise(const Engine& engine, const Reals& fields) {
  engine.write(fields, [&](int element) {
    std::mt19937 random(element);
    const auto draw = [&] { return static_cast<double>(random()) / std::mt19937::max() - 0.5; };
    Engine::Coefficients noise(engine.reference.size);
    if (engine.model->material(element).is_inert) return noise;
    for (Fields& value : noise) value = {{draw(), draw(), draw()}, {draw(), draw(), draw()}};
    return noise;
  });
}

/// Multiplies the fields by the operator and the step, `count` times, and returns their energy.
double iterate(const Engine& engine, Reals& fields, int count) {
  Reals next = engine.new_fields();
  const Reals spare = engine.new_fields();
  for (int k = 0; k < count; ++k, std::swap(fields, next))
    engine.find_change(fields, next, spare, speed_of_light * engine.shortest_step);
  return engine.energy(fields).total();
}

int strongest_element(const Engine& engine, const Reals& fields) {
  std::vector<double> strengths(engine.model->material_of.size());
  engine.read(fields, [&](int element, const Engine::Coefficients& held) {
    for (const Fields& value : held) strengths[element] += dot(value.e, value.e) + dot(value.h, value.h);
  });
  return static_cast<int>(std::ranges::max_element(strengths) - strengths.begin());
}

struct Mode {
  double rate;  ///< the magnitude of its eigenvalue, in 1/s
  int element;
};

/// With levels, each element's rate counts in proportion to its step, and in full at the highest.
Mode fastest_mode(const std::shared_ptr<const Model>& model, const Scheme& scheme, double rough_step,
                  std::span<const int> levels) {
  const Engine engine(Device::open("cpu"), model, scheme, rough_step, levels);
  Reals fields = engine.new_fields();
  write_noise(engine, fields);
  const double before = iterate(engine, fields, iterations - measured_iterations),
               after = iterate(engine, fields, measured_iterations);
  return {std::pow(after / before, 0.5 / measured_iterations) / rough_step,
          strongest_element(engine, fields)};
}

/// Where noise grows under this step, if it does. The largest eigenvalue does not settle that: a smaller one
/// may lie where the integrator reaches less far, and conductivity changes that reach.
std::optional<int> unstable_element(const std::shared_ptr<const Model>& model, const Scheme& scheme,
                                    double step, std::span<const int> levels) {
  constexpr int rounds = 3, steps_in_round = 10;
  Engine engine(Device::open("cpu"), model, scheme, step, levels);
  RungeKutta integrator(engine, step);
  write_noise(engine, integrator.fields);
  // Without the slow modes, which would hide a growing one.
  double energy = iterate(engine, integrator.fields, 6);
  for (int round = 1; round <= rounds; ++round) {
    integrator.advance(steps_in_round);
    const double before = std::exchange(energy, engine.energy(integrator.fields).total());
    // The energy may swing at first, as the noise is not a sum of orthogonal modes.
    if (energy <= (round < rounds ? 100 : 1.2) * before) continue;
    // Charge in the PML makes a static field grow, at any step.
    if (!(integrator.phase_per_step() < unresolved_phase))
      return strongest_element(engine, integrator.fields);
  }
  return std::nullopt;
}

/// The largest product of step and eigenvalue. The upwind flux puts its largest eigenvalue on the negative
/// real axis, and the central flux anywhere to the left. Euler's method is stable for no wave, and gains
/// little energy only far below its limit of 2.
double reach_of(const Scheme& scheme) {
  const bool is_upwind = scheme.flux == Flux::upwind;
  if (scheme.integrator == Integrator::low_storage) return is_upwind ? 4.65 : 3.1;
  if (scheme.integrator == Integrator::classical) return is_upwind ? 2.78 : 2.6;
  if (!is_upwind)
    throw InputError("Euler's method is unstable with the central flux at any step; change one of them");
  return 0.2;
}

/// `rates` are each element's times its step, over the longest step. Both steps are that of the highest
/// level.
StableStep calibrated_step(const Model& model, const Scheme& scheme, std::span<const double> rates,
                           double rough_step, std::span<const int> levels) {
  const double reach = safety * reach_of(scheme);
  const std::vector<int> elements = critical_elements(model, rates);
  const std::shared_ptr<const Model> part = part_of(model, elements);
  std::vector<int> own =
      transformed(elements, [&](int element) { return levels.empty() ? 0 : levels[element]; });
  // The part may lack the highest levels.
  const double factor =
      std::ldexp(1.0, std::ranges::max(own) - (levels.empty() ? 0 : std::ranges::max(levels)));
  Mode mode = fastest_mode(part, scheme, factor * rough_step, own);
  mode.rate *= factor;
  // In conductors the iteration may underflow, as they have no fast mode, but the step must still follow the
  // waves.
  StableStep step{std::fmin(reach / mode.rate, 5 * rough_step), elements[mode.element]};
  if (scheme.integrator == Integrator::euler) return step;
  while (const auto element = unstable_element(part, scheme, factor * trial_margin * step.seconds, own)) {
    step = {step.seconds / trial_margin, elements[*element]};
    if (step.seconds < 0.1 * rough_step)
      throw RunError("fields grow near {} at any time step; mesh it again",
                     model.mesh().describe(step.element));
  }
  return step;
}

}  // namespace

StableStep stable_step(const std::shared_ptr<const Model>& model, Scheme scheme) {
  scheme.precision = Precision::float64;
  const double reach = safety * reach_of(scheme);
  std::vector<double> rates = rough_rates(*model, scheme.order);
  const double rough_step = reach / std::ranges::max(rates);
  for (int element = 0; element < count_of(rates); ++element)  // waves are slow in good conductors
    rates[element] /= stepped(model->material(element), reach / rates[element]).permittivity /
                      model->material(element).permittivity;
  return calibrated_step(*model, scheme, rates, rough_step, {});
}

std::optional<LocalSteps> local_steps(const std::shared_ptr<const Model>& model, Scheme scheme,
                                      double longest) {
  constexpr double least_gain = 1.3;
  if (scheme.flux != Flux::upwind || scheme.integrator != Integrator::low_storage) return std::nullopt;
  scheme.precision = Precision::float64;
  const double reach = safety * reach_of(scheme);
  std::vector<double> rates = rough_rates(*model, scheme.order);
  const double fastest = std::ranges::max(rates);
  // Conduction has no integrating factor here. It counts twice, as the final step may hold it less tightly.
  for (int element = 0; element < count_of(rates); ++element)
    if (const Material& material = model->material(element); !material.is_inert)
      rates[element] =
          std::min(fastest, rates[element] +
                                2 * material.conductivity /
                                    (vacuum_permittivity * stepped(material, reach / fastest).permittivity));
  StepLevels chosen = choose_levels(*model, rates, reach / longest);
  if (chosen.gain < least_gain) return std::nullopt;
  const int top = std::ranges::max(chosen.levels);
  for (int element = 0; element < count_of(rates); ++element)
    rates[element] = std::ldexp(rates[element], chosen.levels[element] - top);
  const auto [seconds, element] =
      calibrated_step(*model, scheme, rates, reach / std::ranges::max(rates), chosen.levels);
  return LocalSteps{std::min(seconds, longest), element, std::move(chosen.levels)};
}

}  // namespace fieldline::dg
