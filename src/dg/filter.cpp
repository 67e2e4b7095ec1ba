#include "dg/filter.hpp"

#include "dg/passive_fit.hpp"

namespace fieldline::dg {
namespace {

/// Over s it is a sum of Debye poles, with endlessly many of them.
Filter metal_filter(const Wall& wall, double admittance, Band band) {
  constexpr double tolerance = 3e-3;
  const std::vector<FitTarget> targets = transformed(fit_frequencies(band), [&](double frequency) {
    const Complex decay = Complex(0, -1) * wall.metal.wavenumber(frequency);
    const Complex product = admittance * wall.metal.impedance_at(frequency) /
                            std::tanh(decay * std::min(wall.depth, 30 / decay.real()));
    const Complex value = product / (1.0 + product) / Complex(0, -2 * pi * frequency);
    return FitTarget{frequency, value, std::abs(value), std::abs(value.imag())};
  });
  const PassiveFit fit = fit_passive(targets, {.has_constant = false}, tolerance);
  Filter filter{fit.conductance, {}};
  for (const Pole& pole : fit.poles) filter.add_derivative_of(pole);
  return filter;
}

Filter circuit_filter(const Circuit& circuit, double admittance) {
  const auto inverse_of = [](double value) { return value > 0 ? 1 / value : 0; };
  const auto [resistance, inductance, capacitance, is_parallel] = circuit;
  Filter filter{is_parallel ? 0.0 : 1.0, {}};
  filter.add_derivative_of(
      is_parallel ? Pole{admittance, inverse_of(inductance), admittance + inverse_of(resistance), capacitance}
                  : Pole{-1 / admittance, inverse_of(capacitance), 1 / admittance + resistance, inductance});
  return filter;
}

}  // namespace

std::array<double, 4> Filter::Section::entries() const {
  const double frequency = std::sqrt(stiffness);
  return {first / speed_of_light, (zeroth == 0 ? 0 : zeroth / frequency) / speed_of_light,
          damping / speed_of_light, frequency / speed_of_light};
}

void Filter::add_derivative_of(const Pole& pole) {
  if (pole.inertia > 0) {
    sections.push_back(
        {pole.strength / pole.inertia, 0, pole.damping / pole.inertia, pole.stiffness / pole.inertia});
    return;
  }
  const double rate = pole.stiffness / pole.damping, residue = -rate * pole.strength / pole.damping;
  direct += pole.strength / pole.damping;
  if (rate == 0) return;
  const auto half_used = std::ranges::find_if(
      sections, [](const Section& section) { return section.stiffness == 0 && section.damping > 0; });
  if (half_used == sections.end())
    sections.push_back({residue, 0, rate, 0});
  else
    *half_used = {half_used->first + residue, half_used->first * rate + residue * half_used->damping,
                  half_used->damping + rate, half_used->damping * rate};
}

double Filter::rate() const {
  double most = 0;
  for (const Section& section : sections)
    most = std::max({most, section.damping, std::sqrt(section.stiffness)});
  return most;
}

Filter current_filter(std::span<const Pole> poles, double permittivity) {
  Filter filter;
  for (Pole pole : poles) {
    pole.strength /= permittivity;
    filter.add_derivative_of(pole);
  }
  return filter;
}

Filter wall_filter(const Wall& wall, double admittance, Band band) {
  return wall.type == Wall::Type::metal ? metal_filter(wall, admittance, band)
                                        : circuit_filter(wall.circuit, admittance);
}

}  // namespace fieldline::dg
