#include "fieldline/dg/stability.hpp"

#include <random>

#include "base/parallel.hpp"
#include "dg/engine.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

constexpr int seed_elements = 300, rings = 2, iterations = 60, measured_iterations = 10;
constexpr double safety = 0.9;

/// A rough bound, in 1/s, on the eigenvalues of each element: they grow as the inverse of its inscribed
/// radius.
std::vector<double> rough_rates(const Model& model, int order) {
  const std::vector<TetrahedronPoint> one = {{0.25, 0.25, 0.25, 0.25}}, several = lattice_points(2);
  std::vector<double> rates(model.material_of.size());
  parallel_for(count_of(rates), [&](int element) {
    for (const TetrahedronPoint& point : model.mesh().is_curved(element) ? several : one) {
      const Chart chart = model.mesh().chart(element, point);
      const auto [a, b, c] = chart.gradients();
      const double inverse_radius = norm(a) + norm(b) + norm(c) + norm(a + b + c);
      const Vec3 damping = model.is_in_layer(element) ? model.layer->stretch(chart.position).rates : Vec3();
      rates[element] = std::max(
          rates[element], 0.5 * (order + 1) * (order + 3) * inverse_radius * model.material(element).speed() +
                              damping.x + damping.y + damping.z);
    }
  });
  return rates;
}

/// The elements with the highest rates, and those around them.
std::vector<int> critical_elements(const Model& model, std::span<const double> rates) {
  std::vector<int> chosen = model.volume->compact_order();
  // Equal elements stay together, whatever the rounding.
  std::vector<int> ranks(rates.size());
  std::ranges::transform(rates, ranks.begin(),
                         [](double rate) { return static_cast<int>(-200 * std::log(rate)); });
  std::ranges::stable_sort(chosen, {}, [&](int element) { return ranks[element]; });
  chosen.resize(std::min(count_of(chosen), seed_elements));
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
  part->frequency = whole.frequency;
  Layer layer{{}, whole.layer ? whole.layer->stretch : nullptr};
  for (int side = 0; side < count_of(part->wall_of); ++side) {
    const int element = elements[side / 4], wall = whole.wall_of[4 * element + side % 4];
    const bool is_cut = wall == Model::no_wall && part->wall_of[side] != Model::no_wall;
    part->wall_of[side] = is_cut ? count_of(whole.walls) : wall;
    part->material_of[side / 4] = whole.material_of[element];
    if (side % 4 == 0) layer.holds.push_back(whole.is_in_layer(element));
  }
  if (whole.layer) part->layer = layer;
  return part;
}

struct Mode {
  double rate;  ///< the magnitude of its eigenvalue, in 1/s
  int element;
};

Mode fastest_mode(const std::shared_ptr<const Model>& model, Scheme scheme, double rough_step) {
  scheme.precision = Precision::float64;
  const Engine engine(Device::open("cpu"), model, scheme, rough_step);
  Reals fields = engine.new_fields(), next = engine.new_fields();
  engine.write(fields, [&](int element) {
    std::mt19937 random(element);
    const auto draw = [&] { return static_cast<double>(random()) / std::mt19937::max() - 0.5; };
    Engine::Coefficients noise(engine.reference.size);
    for (Fields& value : noise) value = {{draw(), draw(), draw()}, {draw(), draw(), draw()}};
    return noise;
  });
  const auto energy_after = [&](int count) {
    for (int k = 0; k < count; ++k, std::swap(fields, next))
      engine.run({.span = speed_of_light * rough_step}, fields, next, {});
    return engine.energy(fields).total();
  };
  const double before = energy_after(iterations - measured_iterations),
               after = energy_after(measured_iterations);
  std::vector<double> strengths(model->material_of.size());
  engine.read(fields, [&](int element, const Engine::Coefficients& held) {
    for (const Fields& value : held) strengths[element] += dot(value.e, value.e) + dot(value.h, value.h);
  });
  return {std::pow(after / before, 0.5 / measured_iterations) / rough_step,
          static_cast<int>(std::ranges::max_element(strengths) - strengths.begin())};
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

}  // namespace

StableStep stable_step(const std::shared_ptr<const Model>& model, const Scheme& scheme) {
  const double reach = safety * reach_of(scheme);
  const std::vector<double> rates = rough_rates(*model, scheme.order);
  const double rough_step = reach / *std::ranges::max_element(rates);
  const std::vector<int> elements = critical_elements(*model, rates);
  const Mode mode = fastest_mode(part_of(*model, elements), scheme, rough_step);
  // In conductors the iteration may underflow, as they have no fast mode, but the step must still follow the
  // waves.
  return {std::fmin(reach / mode.rate, 5 * rough_step), elements[mode.element]};
}

}  // namespace fieldline::dg
