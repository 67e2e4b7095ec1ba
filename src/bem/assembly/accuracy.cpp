#include "bem/assembly/accuracy.hpp"

#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::bem {
namespace {

// A rule of degree d has the relative error c (R / D)^(d + 1) on 1 / r, for a triangle of radius R at the
// distance D, and c (k R)^(d + 1) on a plane wave. These are the root mean squares of c over shapes and
// directions.
constexpr std::array<double, RULE_COUNT> distance_errors{5e-3, 1e-3, 1e-3, 9e-5, 9e-5, 7e-6};
constexpr std::array<double, RULE_COUNT> wave_errors{5e-4, 6e-6, 1.7e-6, 7e-9, 5e-11, 6e-14};
// Against a linear function the power is d, and c is larger by these factors.
constexpr double linear_distance_factor = 1.6, linear_wave_factor = 10;
// Most of that cancels between the triangles of a continuous function. This fraction stays on an irregular
// mesh.
constexpr double uncancelled_fraction = 0.1;
// Closer than this many radii, the errors no longer follow a power.
constexpr double least_reach = 1.6;

// The errors allowed in one pair, and estimated in one direction of a cell, as multiples of the tolerance.
// With these, the errors of whole operators on regular, graded and sliver meshes stay below half the
// tolerance. That of the wave is smaller, because it has one sign on a whole surface.
constexpr double distance_allowance = 0.7, wave_allowance = 0.2, cell_allowance = 4;

struct RuleTable {
  std::vector<double> values;
  std::vector<int> index;
};

const RuleTable& rule_table() {
  static const RuleTable table = [] {
    RuleTable built;
    const auto add = [&](std::vector<Vec3> nodes) {  // as (s, t, weight)
      built.index.insert(built.index.end(), {count_of(built.values), count_of(nodes)});
      nodes.resize(padded(count_of(nodes)), {nodes[0].x, nodes[0].y, 0});
      for (int field = 0; field < 3; ++field)
        for (const Vec3& node : nodes) built.values.push_back(node[field]);
    };
    for (const int degree : rule_degrees) {
      std::vector<Vec3> nodes;
      for (const auto& [at, weight] : triangle_rule(degree))
        nodes.push_back({1 - at[0], at[2] / (1 - at[0]), weight / (2 * (1 - at[0]))});
      add(nodes);
    }
    for (int s_order = 1; s_order <= MAX_ORDER; ++s_order)
      for (int t_order = 1; t_order <= MAX_ORDER; ++t_order) {
        std::vector<Vec3> nodes;
        for (const LinePoint& s : gauss_rule(s_order))
          for (const LinePoint& t : gauss_rule(t_order))
            nodes.push_back({s.position, t.position, s.weight * t.weight});
        add(nodes);
      }
    built.index.push_back(count_of(built.values));
    return built;
  }();
  return table;
}

}  // namespace

const std::vector<TrianglePoint>& symmetric_rule(int rule) {
  static const auto rules = transformed(rule_degrees, triangle_rule);
  return rules[rule];
}

Accuracy::Accuracy(const Options& options, const Equation& equation, int derivatives, Basis basis)
    : wavenumber_(equation.wavenumber()) {
  if (!(options.tolerance >= 1e-10 && options.tolerance <= 0.1))
    throw InputError("the tolerance must be from 1e-10 to 0.1, not {}", options.tolerance);
  const double tolerance = std::max(options.tolerance, options.precision == Precision::float32 ? 1e-6 : 0);
  cell_tolerance_ = cell_allowance * tolerance / (1 + 3 * derivatives);
  const double linear_fraction = basis == Basis::constant ? 0
                                 : basis == Basis::linear ? uncancelled_fraction
                                                          : 1;
  for (int rule = 0; rule < RULE_COUNT; ++rule) {
    const double degree = rule_degrees[rule];
    // The largest 1 / q at which neither error * q^(d + 1) nor its counterpart for linear functions passes 1.
    const auto inverse_limit = [&](double error, double linear_factor) {
      return std::max(std::pow(error, 1 / (degree + 1)),
                      std::pow(error * linear_factor * linear_fraction, 1 / degree));
    };
    const double distance_error =
        distance_errors[rule] * std::pow((degree + 2) * (degree + 2) / 2, derivatives);
    reaches_[rule] = {
        std::max(least_reach,
                 inverse_limit(distance_error / (distance_allowance * tolerance), linear_distance_factor)),
        1 / (std::abs(wavenumber_) *
             inverse_limit(wave_errors[rule] / (wave_allowance * tolerance), linear_wave_factor)),
        wavenumber_.imag() > 0 ? -std::log(wave_allowance * tolerance) / wavenumber_.imag()
                               : Bounds::infinity};
  }
}

int Accuracy::cheapest_far_rule(const Layout& test, const Layout& trial, double fraction) const {
  // In evaluations of the far kernel: the set-up of a near pair, and its points relative to the next rule's.
  constexpr double near_overhead = 150, near_slowdown = 2;
  const auto points = [](int rule) { return count_of(symmetric_rule(rule)); };
  const auto near_pairs = [&](int rule, const Layout& own, const Layout& other) {
    double count = 0;
    for (const double radius : own.radii) {
      const double distance = reaches_[rule].of(radius);
      count += std::min(1.0, pi * distance * distance / other.area) * other.count();
    }
    return count;
  };
  int best = 0;
  double least_cost = Bounds::infinity;
  for (int rule = 0; points(rule) <= MAX_FAR_POINTS; ++rule) {
    if (points(rule) % FAR_POINT_STEP != 0) continue;
    const double far_cost = fraction * points(rule) * points(rule) * test.count() * trial.count();
    if (far_cost > least_cost) break;
    const double cost = far_cost + std::max(near_pairs(rule, test, trial), near_pairs(rule, trial, test)) *
                                       (near_overhead + near_slowdown * points(rule + 1) * points(rule + 1));
    if (cost < least_cost) {
      best = rule;
      least_cost = cost;
    }
  }
  return best;
}

std::vector<double> Accuracy::settings(const LocalCoordinates& coordinates) const {
  std::vector<double> values(SETTING_COUNT);
  values[SETTING_WAVENUMBER] = wavenumber_.real() * coordinates.unit;
  values[SETTING_WAVENUMBER + 1] = wavenumber_.imag() * coordinates.unit;
  values[SETTING_CELL_TOLERANCE] = cell_tolerance_;
  for (int rule = 0; rule < RULE_COUNT; ++rule) {
    values[SETTING_REACHES + rule] = reaches_[rule].radii;
    values[SETTING_LARGEST_RADII + rule] = std::min(reaches_[rule].largest_radius / coordinates.unit, 1e30);
  }
  return values;
}

Host::SquareRules upload_square_rules(const Device& device, Precision precision) {
  return {{device, precision, rule_table().values}, device.upload(rule_table().index)};
}

}  // namespace fieldline::bem
