#pragma once

// Eddies that enter with an inflow: Fourier modes without divergence (Kraichnan 1970), with Kolmogorov's
// spectrum from eight cells up to the size of the inlet. They are a fixed function of place and time.

#include "lbm/boundaries/patch.hpp"

namespace fieldline::lbm {

class InletTurbulence {
 public:
  /// Over so many steps they stay close to straight lines.
  static constexpr int longest_span = 16;

  /// `intensity` is the root mean square of a component over the mean inflow, and `speed` carries them in.
  InletTurbulence(const Patch& inlet, const VoxelGrid& grid, double intensity, double speed);

  /// To the links' values of a velocity, in proportion to their mean inflow, which stays as it is.
  void add_to(std::span<double> values, double time) const;

 private:
  static constexpr int modes = 32;

  const Patch& inlet_;
  std::array<double, modes> frequencies_{};  ///< angular
  /// For each link, the cosine and the sine of each mode.
  std::vector<std::array<float, std::size_t{2} * modes>> shapes_;
};

}  // namespace fieldline::lbm
