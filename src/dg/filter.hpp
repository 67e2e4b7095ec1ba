#pragma once

// Rational functions of the Laplace variable s, as the memory variables of materials and sheets hold them.

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// direct + the sum of its sections
struct Filter {
  /// (first s + zeroth) / (s^2 + damping s + stiffness), in SI units.
  struct Section {
    double first, zeroth, damping, stiffness;

    /// In metres of light travel, as kernels/layout.h lists them.
    [[nodiscard]] std::array<double, 4> entries() const;
  };

  /// Adds factor s / (stiffness + damping s + inertia s^2), where the factor is the pole's strength. Two of
  /// first order share a section.
  void add_derivative_of(const Pole& pole);
  /// A bound on the magnitudes of its poles, in 1/s.
  [[nodiscard]] double rate() const;

  double direct = 0;
  std::vector<Section> sections;
};

/// From E to the current of a material's poles, over the permittivity. It is in 1/s.
[[nodiscard]] Filter current_filter(std::span<const Pole> poles, double permittivity);

/// From the field on a wall without current to the true one: G Z / (1 + G Z), with its impedance Z and the
/// `admittance` G of the waves on its sides.
[[nodiscard]] Filter wall_filter(const Wall& wall, double admittance, Band band);

}  // namespace fieldline::dg
