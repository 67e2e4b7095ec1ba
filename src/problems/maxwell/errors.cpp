#include "problems/maxwell/errors.hpp"

#include "case/geometry/volume_keys.hpp"
#include "fieldline/dg/edges.hpp"
#include "geometry/true_surface.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

constexpr double usual_accuracy = 0.05;
/// Of the error of smooth fields, with each order.
constexpr double smooth_gain = 8;
/// Of the error at sharp edges, at most.
constexpr double left_by_correction = 0.3;
/// What returns from a PML of the usual reflection at a slant, and from an absorbing wall.
constexpr double of_pml = 2e-3, of_absorbing_wall = 0.1;

/// The mean distance of curved walls and interfaces from a true surface, over its radius. A side with the
/// angle a misses it by up to a^4 / 300. `extent` grows around them.
double shape_error(const dg::Model& model, Bounds& extent) {
  const VolumeMesh& mesh = model.mesh();
  double sum = 0, count = 0;
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const std::optional<int> other = model.neighbour(side);
    if (!mesh.is_curved(side / 4) || model.is_in_pml(side / 4) ||
        (other && model.material_of[*other] == model.material_of[side / 4]))
      continue;
    const QuadraticTriangle nodes = quadratic_face(mesh, side);
    for (int k = 0; k < 3; ++k) {
      const Vec3 from = nodes[k], to = nodes[(k + 1) % 3];
      const double angle =
          8 * distance(nodes[3 + k], closest_point_on_segment(from, to, nodes[3 + k])) / distance(from, to);
      sum += std::pow(angle, 4) / 300;
      count += angle > 1e-6 ? 1 : 0;
      if (angle > 1e-6) extent.add(from);
    }
  }
  return count > 0 ? sum / count : 0;
}

/// Calls `visit` with the place of each resonance.
void for_each_resonance(const Json& results, const std::function<void(const Json::json_pointer&)>& visit) {
  for_each_quantity(results, {}, [&](const ResultPath& path, const Json& /*value*/, const Json& /*error*/) {
    if (path.back() == "q_is_lower_bound") visit(pointer_to(path).parent_pointer());
  });
}

}  // namespace

Resolution resolution_of(const MaxwellSetup& setup, const Section& root) {
  const int order = setup.scheme.order;
  const double opening = dg::widest_opening(setup.model());
  const bool is_singular = opening > dg::least_singular_opening;
  // Around such an edge, the error of the energy falls as (size / (order + 1)^2) to the power 2 pi / opening.
  const double edge_size = setup.space.edge_size / std::pow(order + 1, 2);
  const double factor = setup.space.is_graded && !setup.is_companion ? left_by_correction : 1;
  Resolution own{is_singular ? factor * std::pow(edge_size, 2 * pi / opening) : std::pow(smooth_gain, -order),
                 {},
                 {{"frequency_hz"},
                  {"q"},
                  {"rcs_m2"},
                  {"amplitude_v"},
                  {"radiated_power_w"},
                  {"scattered_power_w"},
                  {"s", 1},
                  {"e_v_m"}}};
  if (!MaxwellSchedule::has_order(root) && !VolumeInput::is_sized(root)) own.usual_goal = usual_accuracy;
  own.is_regular = !is_singular || !setup.space.is_graded;
  own.most_usual_updates = setup.device.info().is_gpu ? 5e9 : 5e7;  // about a minute
  if (setup.bands.resonances && setup.bands.sweep.empty()) own.judged.pop_back();
  if (order == MaxwellSchedule::highest_order && (!is_singular || VolumeInput::is_from_file(root)))
    own.limit = "the order is at its limit; give a smaller mesh.size";
  return own;
}

void add_maxwell_errors(Result& result, const MaxwellSetup& setup, double tail_error) {
  const dg::Model& model = setup.model();
  Bounds curved;
  const double of_shape = shape_error(model, curved),
               rounding = setup.scheme.precision == Precision::float32 ? 1e-6 : 1e-13;
  const bool absorbs = std::ranges::any_of(model.open_sides(), [&](int side) { return model.absorbs(side); });
  const double of_border = absorbs ? of_absorbing_wall : model.pml ? of_pml : 0;
  const auto is_of_resonance = [](const ResultPath& path) {
    return std::ranges::count(path, "resonances") > 0;
  };
  // Echoes from its near and its far side interfere, which magnifies a change of its size.
  const double phase = of_shape > 0 ? pi * setup.bands.of_interest().value_or(Band()).to * curved.diagonal() /
                                          std::sqrt(3.0) / model.materials[0].speed()
                                    : 0;
  add_relative_error(
      result,
      std::hypot((4 + 10 * phase) * of_shape, of_border,
                 std::max(std::sqrt(setup.schedule.tolerance.value_or(0)), tail_error) + rounding),
      [&](const ResultPath& path) { return path.back() != "frequency_hz" && !is_of_resonance(path); });
  for_each_quantity(result.results, {},
                    [&](const ResultPath& path, const Json& /*value*/, const Json& /*error*/) {
                      if (path.back() == "error_l2" || path.back() == "fit_uncertainty_hz")
                        result.errors[pointer_to(path)] = nullptr;
                    });
  for_each_resonance(result.results, [&](const Json::json_pointer& place) {
    const Json& mode = result.results[place];
    const double frequency = mode["frequency_hz"], q = mode["q"],
                 fit = 2 * mode["fit_uncertainty_hz"].get<double>();
    result.errors[place / "frequency_hz"] =
        std::hypot(fit, frequency * (of_shape + rounding), frequency * of_border / q);
    result.errors[place / "q"] = model.open_sides().empty()
                                     ? Json()
                                     : Json(q * std::hypot(2 * fit * q / frequency, of_border, 4 * of_shape));
  });
}

/// In a closed cavity the damping of a lower order hides the loss, so Q goes by the error of the frequency.
void derive_maxwell_errors(Result& result) {
  constexpr double of_q_over_of_frequency = 40;
  for_each_resonance(result.results, [&](const Json::json_pointer& place) {
    const Json& mode = result.results[place];
    Json& errors = result.errors[place];
    if (mode["q_is_lower_bound"] == true || !errors["q"].is_null() || errors["frequency_hz"].is_null())
      return;
    const double q = mode["q"];
    errors["q"] = q *
                  std::hypot(of_q_over_of_frequency * errors["frequency_hz"].get<double>(),
                             4 * q * mode["fit_uncertainty_hz"].get<double>()) /
                  mode["frequency_hz"].get<double>();
  });
}

}  // namespace fieldline
