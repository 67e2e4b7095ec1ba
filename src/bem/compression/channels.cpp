#include "bem/compression/channels.hpp"

#include "bem/spaces/layout.hpp"

namespace fieldline::bem {
namespace {

Complex factor_on(const Vector* factors, const Space& space, int position) {
  return factors == nullptr ? 1 : (*factors)[space.layout().placed[position].triangle];
}

/// Whether no function, times the factors, jumps at an edge or ends there on a boundary. Then the curls of W
/// integrate by parts to normal derivatives.
bool has_no_jumps(const Space& space, const Vector* factors) {
  const Layout& layout = space.layout();
  bool is_smooth = true;
  std::vector<std::pair<std::array<int, 2>, Complex>> jumps;  // of one function, by edge
#pragma omp parallel for private(jumps) reduction(&& : is_smooth)
  for (int function = 0; function < space.size(); ++function) {
    jumps.clear();
    for (const int use : layout.function_corners[function])
      for (const int side : {1, 2}) {
        const int* const corners = &layout.corners[4 * static_cast<std::size_t>(use / 3)];
        const std::array edge{corners[use % 3], corners[(use + side) % 3]};
        auto found = std::ranges::find_if(jumps, [&](const auto& jump) { return jump.first == edge; });
        if (found == jumps.end()) found = jumps.insert(found, {edge, 0});
        found->second += (side == 1 ? 1.0 : -1.0) * corners[3] * factor_on(factors, space, use / 3);
      }
    is_smooth = is_smooth && std::ranges::all_of(jumps, [](const auto& jump) { return jump.second == 0.0; });
  }
  return is_smooth;
}

/// With the leading coefficient of each trace moved into the factor, so that V and W have equal traces on
/// both sides.
Channel normalized(Channel channel) {
  for (Trace* trace : {&channel.test, &channel.trial}) {
    const Complex leading = trace->slope != 0.0 ? trace->slope : trace->value;
    channel.factor *= leading;
    trace->value = trace->slope != 0.0 ? trace->value / leading : 1;
    trace->slope = trace->slope != 0.0 ? 1 : 0;
  }
  return channel;
}

void sample_part(const Accuracy& accuracy, const Corners& whole, const Corners& part, double fraction,
                 const Ball& clear, const std::function<void(const Barycentric&, double)>& visit) {
  const auto place_of = [](Vec3 at) { return Barycentric{at.x, at.y, at.z}; };
  const Corners corners{point_at(whole, place_of(part[0])), point_at(whole, place_of(part[1])),
                        point_at(whole, place_of(part[2]))};
  const double size = radius(corners), clearance = clear.radius - distance(centroid(corners), clear.center);
  for (int rule = 0; rule < RULE_COUNT; ++rule) {
    if (accuracy.reach(rule).of(size) > clearance) continue;
    for (const auto& [at, weight] : symmetric_rule(rule))
      visit(place_of(point_at(part, at)), fraction * weight);
    return;
  }
  for (const Corners& quarter : quarters(part))
    sample_part(accuracy, whole, quarter, fraction / 4, clear, visit);
}

}  // namespace

std::vector<Channel> channels_of(const Operator& op, const Space& test, const Space& trial) {
  const Vector* const of_values = op.value_factors.empty() ? nullptr : &op.value_factors;
  const Vector* const of_fluxes = op.flux_factors.empty() ? nullptr : &op.flux_factors;
  std::vector<Channel> channels;
  Complex twice_normal = -op.hypersingular;  // the coefficient of d2G / dn_x dn_y
  if (twice_normal != 0.0 && !(has_no_jumps(test, nullptr) && has_no_jumps(trial, of_values))) {
    twice_normal = 0;
    const Complex k = op.equation.wavenumber();
    for (const auto& [weight, factor] :
         {std::pair{Trace::Weight::curl, Complex(1)}, {Trace::Weight::normal, -k * k}})
      for (int axis = 0; axis < 3 && factor != 0.0; ++axis)
        channels.push_back(
            {factor * op.hypersingular, {1, 0, weight, axis}, {1, 0, weight, axis, of_values}});
  }

  // What the test function takes of the single and of the double layer. Where those are multiples, one
  // channel carries both.
  const Trace of_single{op.single_layer, op.adjoint_double_layer}, of_double{op.double_layer, twice_normal};
  const bool has_single = of_single != Trace{0, 0}, has_double = of_double != Trace{0, 0};
  const Complex one_way = of_single.value * of_double.slope, other_way = of_single.slope * of_double.value;
  if (has_single && has_double && std::abs(one_way - other_way) <= 1e-14 * std::abs(one_way)) {
    const Complex ratio =
        of_single.value != 0.0 ? of_double.value / of_single.value : of_double.slope / of_single.slope;
    channels.push_back(
        normalized({1, of_single, {1, ratio, Trace::Weight::function, 0, of_fluxes, of_values}}));
    return channels;
  }
  if (has_single)
    channels.push_back(normalized({1, of_single, {1, 0, Trace::Weight::function, 0, of_fluxes}}));
  if (has_double)
    channels.push_back(normalized({1, of_double, {0, 1, Trace::Weight::function, 0, nullptr, of_values}}));
  return channels;
}

void for_each_sample(const Accuracy& accuracy, const Corners& corners, const Ball& clear,
                     const std::function<void(const Barycentric&, double)>& visit) {
  sample_part(accuracy, corners, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, 1, clear, visit);
}

SourceSums sample_leaf(const ClusteredSpace& functions, int leaf, const Trace& trace,
                       const Accuracy& accuracy, const Ball& clear) {
  const Layout& layout = functions.space.layout();
  const bool is_constant = functions.space.basis() == Basis::constant;
  const std::span members = functions.members[leaf];
  SourceSums sums;
  sums.sources.reserve(2 * members.size());
  sums.terms.reserve((is_constant ? 2 : 4) * members.size());
  for (std::size_t member = 0; member < members.size(); member += 4) {
    const int position = members[member];
    const Complex value = trace.value * factor_on(trace.value_factors, functions.space, position);
    const Complex slope = trace.slope * factor_on(trace.slope_factors, functions.space, position);
    if (value == 0.0 && slope == 0.0) continue;
    const int* const vertices = &layout.corners[4 * static_cast<std::size_t>(position)];
    const Corners corners{layout.vertices[vertices[0]], layout.vertices[vertices[1]],
                          layout.vertices[vertices[2]]};
    const double size = area(corners);
    const Vec3 normal = vertices[3] / size * area_vector(corners);
    for_each_sample(accuracy, corners, clear, [&](const Barycentric& at, double fraction) {
      const Complex multiple = fraction * sums.add_source(point_at(corners, at), normal, value, slope);
      for (int a = 0; a < (is_constant ? 1 : 3); ++a) {
        if (members[member + 1 + a] < 0) continue;
        const double weight =
            trace.weight == Trace::Weight::curl
                ? vertices[3] * (corners[(a + 1) % 3] - corners[(a + 2) % 3])[trace.axis] / 2
                : size * (is_constant ? 1 : at[a]) *
                      (trace.weight == Trace::Weight::normal ? normal[trace.axis] : 1);
        sums.terms.push_back({members[member + 1 + a], count_of(sums.sources) - 1, weight * multiple});
      }
    });
  }
  return sums;
}

}  // namespace fieldline::bem
