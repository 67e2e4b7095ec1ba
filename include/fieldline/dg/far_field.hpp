#pragma once

// From the fields on a closed surface to those far away.

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// The open sides of a model, as points of a quadrature.
class FarFieldSurface {
 public:
  /// Throws InputError unless they are closed, and lie in one material without loss.
  FarFieldSurface(const Model& model, int order);

  [[nodiscard]] const std::vector<Location>& locations() const { return locations_; }
  [[nodiscard]] const Material& material() const { return material_; }

  /// The limit of E r exp(-ikr), in volts, for each direction. `fields` are those at the locations.
  [[nodiscard]] std::vector<std::array<Complex, 3>> amplitudes(std::span<const Phasors> fields,
                                                               double frequency,
                                                               std::span<const Vec3> directions) const;
  /// The mean power that leaves, in watts.
  [[nodiscard]] double power(std::span<const Phasors> fields, double frequency) const;

 private:
  Material material_;
  std::vector<Location> locations_;
  std::vector<Vec3> positions_, areas_;
};

}  // namespace fieldline::dg
