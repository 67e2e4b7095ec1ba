#pragma once

// Materials, and the models of their dispersion. Complex values are for exp(-i omega t).

#include "fieldline/base/harmonic_inversion.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/vec3.hpp"

namespace fieldline::dg {

inline constexpr double speed_of_light = 299792458;
inline constexpr double vacuum_impedance = 1 / (vacuum_permittivity * speed_of_light);

/// A term of the relative permittivity: strength / (stiffness + damping s + inertia s^2), with s = -i omega.
/// It is passive, as none of the four is negative. A model of a material is a function that returns poles.
struct Pole {
  double strength, stiffness, damping, inertia;

  [[nodiscard]] Complex at(double frequency) const {
    const Complex s(0, -2 * pi * frequency);
    return strength / (stiffness + (damping + inertia * s) * s);
  }
  friend bool operator==(const Pole&, const Pole&) = default;
};

/// `strength` is what the first two add to the static permittivity. Frequencies and widths are in hertz.
[[nodiscard]] inline Pole debye_pole(double strength, double relaxation_time) {
  return {strength, 1, relaxation_time, 0};
}
[[nodiscard]] inline Pole lorentz_pole(double strength, double frequency, double width) {
  const double stiffness = std::pow(2 * pi * frequency, 2);
  return {strength * stiffness, stiffness, 2 * pi * width, 1};
}
[[nodiscard]] inline Pole drude_pole(double plasma_frequency, double width) {
  return {std::pow(2 * pi * plasma_frequency, 2), 0, 2 * pi * width, 1};
}

struct Material {
  double permittivity = 1, permeability = 1;  ///< relative, and the first above all poles
  double conductivity = 0;
  std::vector<Pole> poles = {};
  /// Factors along x, y and z, of which the least is 1. The first also scales conductivity and poles.
  Vec3 electric_anisotropy{1, 1, 1}, magnetic_anisotropy{1, 1, 1};
  bool is_inert = false;  ///< it lies behind walls, and holds no field

  /// Both of the fastest waves, without conductivity and poles.
  [[nodiscard]] double speed() const { return speed_of_light / std::sqrt(permittivity * permeability); }
  [[nodiscard]] double impedance() const { return vacuum_impedance * std::sqrt(permeability / permittivity); }
  /// With them: the complex relative permittivity, the largest wavenumber, and the wave impedance.
  [[nodiscard]] Complex permittivity_at(double frequency) const;
  [[nodiscard]] Complex wavenumber(double frequency) const;
  [[nodiscard]] Complex impedance_at(double frequency) const {
    return vacuum_impedance * std::sqrt(permeability / permittivity_at(frequency));
  }
  /// A bound, in 1/s, on what the poles add to the eigenvalues.
  [[nodiscard]] double rate_of_poles() const;

  [[nodiscard]] bool is_anisotropic() const {
    return electric_anisotropy != Vec3{1, 1, 1} || magnetic_anisotropy != Vec3{1, 1, 1};
  }
  [[nodiscard]] bool has_loss() const;
  /// Whether all waves cross it alike, and unchanged.
  [[nodiscard]] bool is_plain() const { return conductivity == 0 && poles.empty() && !is_anisotropic(); }
  friend bool operator==(const Material&, const Material&) = default;
};

struct PermittivitySample {
  double frequency;
  Complex value;
};

struct FittedMaterial {
  Material material;
  /// The largest relative errors of the permittivity and of its imaginary part, and where the first is.
  double error, loss_error, frequency;
};

/// The passive material with the fewest poles that comes near the samples. No pole is much faster than they.
[[nodiscard]] FittedMaterial fit_material(std::span<const PermittivitySample> samples);

/// Debye poles with this loss tangent across the band. Causality then makes the permittivity fall slowly
/// from the one at `frequency`.
[[nodiscard]] Material wideband_debye(double permittivity, double loss_tangent, double frequency, Band band);

/// Frequencies that stand for a band in a fit. They reach a little beyond it, and span three decades at most.
[[nodiscard]] std::vector<double> fit_frequencies(Band band);

}  // namespace fieldline::dg
