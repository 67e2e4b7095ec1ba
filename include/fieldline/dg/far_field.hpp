#pragma once

// From the fields on a closed surface to those far away.

#include "fieldline/dg/mirrors.hpp"

namespace fieldline::dg {

/// The open sides of a model, as points of a quadrature.
class FarFieldSurface {
 public:
  /// Throws InputError unless they are closed, by themselves or by mirrors, and lie in one plain material.
  FarFieldSurface(const Model& model, int order);

  [[nodiscard]] const std::vector<Location>& locations() const { return locations_; }
  [[nodiscard]] const Material& material() const { return material_; }
  /// Of the mesh in the whole model.
  [[nodiscard]] int copies() const { return 1 << std::ranges::count(mirrors_, true, &Mirror::is_symmetry); }

  /// The limit of E r exp(-ikr), in volts, for each direction. `fields` are those at the locations.
  /// Below a ground it is zero.
  [[nodiscard]] std::vector<std::array<Complex, 3>> amplitudes(std::span<const Phasors> fields,
                                                               double frequency,
                                                               std::span<const Vec3> directions) const;
  /// The mean power that leaves, in watts, with that of the images in planes of symmetry.
  [[nodiscard]] double power(std::span<const Phasors> fields, double frequency) const;

 private:
  /// Also below a ground.
  [[nodiscard]] std::vector<std::array<Complex, 3>> radiate(std::span<const Phasors> fields, double frequency,
                                                            std::span<const Vec3> directions) const;

  Material material_;
  std::vector<Mirror> mirrors_;
  std::vector<Location> locations_;
  std::vector<Vec3> positions_, areas_;  ///< of those, and then of their images
};

}  // namespace fieldline::dg
