#include "fieldline/dg/material.hpp"

#include "dg/passive_fit.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline::dg {
namespace {

double largest_of(Vec3 factors) { return std::max({factors.x, factors.y, factors.z}); }

/// The permittivity above the poles is at least `floor`.
Material material_of(const PassiveFit& fit, double floor) {
  return {.permittivity = floor + fit.constant,
          .conductivity = vacuum_permittivity * fit.conductance,
          .poles = fit.poles};
}

}  // namespace

Complex Material::permittivity_at(double frequency) const {
  Complex sum(permittivity, conductivity / (2 * pi * frequency * vacuum_permittivity));
  for (const Pole& pole : poles) sum += pole.at(frequency);
  return sum;
}

Complex Material::wavenumber(double frequency) const {
  return 2 * pi * frequency / speed_of_light *
         std::sqrt(largest_of(electric_anisotropy) * largest_of(magnetic_anisotropy) * permeability *
                   permittivity_at(frequency));
}

double Material::rate_of_poles() const {
  double relaxing = 0, fastest = 0, squares = 0;
  for (const auto& [strength, stiffness, damping, inertia] : poles) {
    fastest = std::max(fastest, inertia == 0 ? stiffness / damping
                                             : std::max(damping / inertia, std::sqrt(stiffness / inertia)));
    if (inertia == 0)
      relaxing += strength / (damping * permittivity);
    else
      squares += strength / (inertia * permittivity);
  }
  return fastest + relaxing + std::sqrt(squares);
}

bool Material::has_loss() const {
  return conductivity > 0 || std::ranges::any_of(poles, [](const Pole& pole) { return pole.damping > 0; });
}

std::vector<double> fit_frequencies(Band band) {
  const double to = 1.05 * band.to, from = std::max(band.from / 1.05, 1e-3 * to);
  const int count = 12 + static_cast<int>(5 * std::log(to / from));
  return transformed(indices(count), [&](int n) { return from * std::pow(to / from, n / (count - 1.0)); });
}

FittedMaterial fit_material(std::span<const PermittivitySample> samples) {
  // An error of the loss counts a third as much as one of the whole.
  constexpr double tolerance = 1e-3, weight_of_loss = 0.3, least_loss = 1e-5;
  double floor = 1;
  for (const auto& [frequency, value] : samples)
    if (value.real() > 0) floor = std::clamp(0.9 * value.real(), 0.3, floor);
  const auto size_of_value = [](Complex value) { return std::max(std::abs(value), 1.0); };
  const auto loss_of = [&](Complex value) {
    return std::max(value.imag(), least_loss * size_of_value(value));
  };
  const auto fit_with = [&](double loss_weight) {
    const std::vector<FitTarget> targets = transformed(samples, [&](const PermittivitySample& sample) {
      const double size = size_of_value(sample.value);
      return FitTarget{sample.frequency, sample.value - floor, size,
                       std::min(size, loss_of(sample.value) / loss_weight)};
    });
    FittedMaterial found{material_of(fit_passive(targets, {.has_resonances = true}, tolerance), floor), 0, 0,
                         0};
    for (const auto& [frequency, value] : samples) {
      const Complex miss = found.material.permittivity_at(frequency) - value;
      if (std::abs(miss) > found.error * size_of_value(value))
        std::tie(found.error, found.frequency) = std::pair(std::abs(miss) / size_of_value(value), frequency);
      found.loss_error = std::max(found.loss_error, std::abs(miss.imag()) / loss_of(value));
    }
    return found;
  };
  // Measured losses scatter, and following them may spoil the rest.
  FittedMaterial close = fit_with(weight_of_loss);
  if (close.error < 10 * tolerance) return close;
  FittedMaterial loose = fit_with(weight_of_loss / 10);
  return loose.error < 0.7 * close.error ? loose : close;
}

Material wideband_debye(double permittivity, double loss_tangent, double frequency, Band band) {
  constexpr double tolerance = 3e-3;  // of the loss
  const auto value_at = [&](double at) {
    return permittivity * Complex(1, loss_tangent) *
           std::pow(at / frequency, -2 * std::atan(loss_tangent) / pi);
  };
  const std::vector<double> frequencies = fit_frequencies(band);
  const double floor = std::min(0.3 * value_at(frequencies.back()).real(), 1.0);
  const std::vector<FitTarget> targets = transformed(frequencies, [&](double at) {
    return FitTarget{at, value_at(at) - floor, value_at(at).imag(), value_at(at).imag()};
  });
  return material_of(fit_passive(targets, {}, tolerance), floor);
}

}  // namespace fieldline::dg
