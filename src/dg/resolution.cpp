#include "fieldline/dg/resolution.hpp"

#include <numeric>
#include <random>

#include "base/parallel.hpp"
#include "dg/element.hpp"
#include "dg/media.hpp"

namespace fieldline::dg {
namespace {

constexpr int ample_samples = 100000;

/// Two integrals, of which the first is taken over the second.
struct Ratio {
  double above = 0, below = 0;

  friend Ratio operator+(Ratio a, Ratio b) { return {a.above + b.above, a.below + b.below}; }
  [[nodiscard]] double value() const { return below > 0 ? above / below : 0; }
};

double ratio_of(std::span<const Ratio> parts) {
  return std::accumulate(parts.begin(), parts.end(), Ratio()).value();
}

/// By forward differences.
Fields curl_of(const std::function<Fields(Vec3)>& fields, Vec3 point, const Fields& value, double step) {
  Fields curl;
  for (const Vec3 axis : {Vec3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}) {
    const Fields slope = 1 / step * (fields(point + step * axis) + -1 * value);
    curl = curl + Fields{cross(axis, slope.e), cross(axis, slope.h)};
  }
  return curl;
}

}  // namespace

double element_size(const VolumeMesh& mesh, int element) {
  return std::cbrt(std::numbers::sqrt2 * std::abs(mesh.straight_chart(element).determinant()));
}

double size_for_damping(int order, double wavenumber, double damping) {
  // M. Ainsworth, J. Comput. Phys. 198 (2004) 106, for cubes. A tetrahedron acts as one of this fraction of
  // its edge, by a fit to the Q of metal cavities.
  const double fraction_of_edge = 0.52 + 0.095 * order;
  const double factor = std::pow(std::tgamma(order + 1) / std::tgamma(2 * order + 2), 2) / 2;
  return std::pow(damping / factor, 1.0 / (2 * order + 1)) / (fraction_of_edge * wavenumber);
}

Damping numerical_damping(const Model& model, int order, double frequency) {
  const double phase_of_unit_damping = size_for_damping(order, 1, 1);
  std::vector<Ratio> means(model.materials.size());
  std::vector<std::pair<double, int>> largest(means.size());
  for (int element = 0; element < count_of(model.material_of); ++element) {
    const int material = model.material_of[element];
    const Complex wavenumber = model.materials[material].wavenumber(frequency);
    // In a good conductor the two parts of the wavenumber are equal.
    if (model.is_in_pml(element) || model.materials[material].is_inert ||
        wavenumber.imag() > 0.7 * wavenumber.real())
      continue;
    const double size = element_size(model.mesh(), element), volume = size * size * size;
    const double damping = std::pow(size * std::abs(wavenumber) / phase_of_unit_damping, 2 * order + 1);
    means[material] = means[material] + Ratio{volume * damping, volume};
    largest[material] = std::max(largest[material], {size, element});
  }
  const auto worst = std::ranges::max_element(means, {}, &Ratio::value);
  return {ratio_of(means), worst->value(), largest[worst - means.begin()].second};
}

double added_displacement(const Material& material, double time_step, double frequency) {
  return Ratio{stepped(material, time_step).permittivity - material.permittivity,
               material.permittivity_at(frequency).imag()}
      .value();
}

double typical_frequency(const Signal& signal, double end, double step) {
  const double span = std::min(end, signal.end) - step - signal.start;
  if (span <= 0) return 0;
  // At random times, since even ones could keep in step with a tone.
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within;
  double mean = 0, variance = 0, changes = 0;
  for (int k = 0; k < ample_samples; ++k) {
    const double time = signal.start + span * (k + within(random)) / ample_samples;
    const double value = signal(time), offset = value - mean;
    mean += offset / (k + 1);
    variance += offset * (value - mean);
    changes += std::pow(signal(time + step) - value, 2);
  }
  return std::asin(std::min(1.0, std::sqrt(Ratio{changes, variance}.value()) / 2)) / (pi * step);
}

double typical_frequency(const Model& model, const std::function<Fields(Vec3)>& fields) {
  const VolumeMesh& mesh = model.mesh();
  const SimplexRule rule = tetrahedron_rule(
      std::clamp(static_cast<int>(std::cbrt(1.0 * ample_samples / mesh.element_count())), 1, 6));
  // The energy of the fields' rate of change, over their own.
  std::vector<Ratio> parts(mesh.tetrahedra.size());
  parallel_for_with_copies(mesh.element_count(), fields, [&](const auto& copy, int element) {
    const Material& material = model.material(element);
    const double step = 1e-5 * element_size(mesh, element);
    const auto density = [&](const Fields& of) {
      return material.permittivity * (dot(of.e, of.e) + std::pow(material.impedance() * norm(of.h), 2));
    };
    for (int n = 0; n < count_of(rule.points); ++n) {
      const Chart chart = mesh.chart(element, rule.points[n]);
      const Fields value = copy(chart.position);
      const double weight = rule.weights[n] * std::abs(chart.determinant());
      const Fields rate = material.speed() * curl_of(copy, chart.position, value, step);
      parts[element] = parts[element] + Ratio{weight * density(rate), weight * density(value)};
    }
  });
  return std::sqrt(ratio_of(parts)) / (2 * pi);
}

SignalTraits traits_of(const Signal& signal, int steps, double step) {
  const int count = std::min(steps, 1000000);
  double last = 0, largest_value = 0, largest_change = 0;
  double integral = 0, largest_integral = 0, late_mean = 0;
  for (int k = 0; k < count; ++k) {
    const double value = signal((k + 0.5) * step);
    largest_value = std::max(largest_value, std::abs(value));
    largest_change = std::max(largest_change, std::abs(value - last));
    last = value;
    integral += value;
    largest_integral = std::max(largest_integral, std::abs(integral));
    if (2 * k >= count) late_mean += 2 * integral / count;
  }
  return {Ratio{largest_change, largest_value}.value(), Ratio{std::abs(late_mean), largest_integral}.value()};
}

double quadrature_error(const VolumeMesh& mesh, int order, const Current& current) {
  const ReferenceElement reference(order);
  const std::array rules{SimplexRule{reference.quadrature.points, reference.weights},
                         tetrahedron_rule(order + 1)};
  std::vector<Ratio> parts(current.elements.size());
  parallel_for_with_copies(count_of(parts), current.density, [&](const auto& density, int index) {
    std::array<Vec3, 2> sums;
    for (int k = 0; k < 2; ++k) {
      const std::vector<Chart> charts = mesh.charts(current.elements[index], rules[k].points);
      for (int n = 0; n < count_of(charts); ++n) {
        const Vec3 part =
            rules[k].weights[n] * std::abs(charts[n].determinant()) * density(charts[n].position);
        sums[k] = sums[k] + part;
        parts[index].below += norm(part) / 2;
      }
    }
    parts[index].above = distance(sums[0], sums[1]);
  });
  return ratio_of(parts);
}

}  // namespace fieldline::dg
