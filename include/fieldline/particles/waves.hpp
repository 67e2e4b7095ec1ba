#pragma once

// Long-crested waves on water of even depth. x runs along their way, and z up from the bed.

#include <cstdint>
#include <span>
#include <vector>

namespace fieldline::sph {

struct Sea {
  double depth = 0, gravity = 0;

  /// Of linear theory, at an angular frequency.
  [[nodiscard]] double wavenumber(double frequency) const;
  /// The height at which a wave of this period breaks (Miche 1944).
  [[nodiscard]] double breaking_height(double period) const;
};

/// Without components it is still water. Waves start from x = 0 at time 0, and grow over two periods.
class WaveTrain {
 public:
  explicit WaveTrain(Sea its_sea) : sea(its_sea) {}
  /// A wave of Stokes' second order.
  [[nodiscard]] static WaveTrain regular(Sea sea, double height, double period);
  /// Linear waves of a JONSWAP spectrum, with a significant height and a peak period.
  [[nodiscard]] static WaveTrain jonswap(Sea sea, double height, double period, double peak_enhancement,
                                         std::uint64_t seed);

  /// Of the surface above the still level.
  [[nodiscard]] double elevation(double x, double time) const;
  /// On a wall that moves with the water at x = 0, beyond that of still water, over the density and the
  /// width.
  [[nodiscard]] double thrust(double time) const;

  /// The waves on a grid. There must be some.
  class Table {
   public:
    Table(const WaveTrain& train, std::vector<double> xs, std::span<const double> zs);
    /// The horizontal velocity at each z and x, with x running fastest, and then the upright one.
    [[nodiscard]] std::vector<double> velocities(double time) const;
    /// At each z, of a sheet of water that stands at x = 0.
    [[nodiscard]] std::vector<double> displacements(double time) const;

   private:
    const WaveTrain& train_;
    std::vector<double> xs_;
    /// For each component: at each z the amplitudes of the two velocities and of the displacement, and at
    /// each x the cosine and the sine of its phase.
    std::vector<double> along_, upright_, shifts_, cosines_, sines_;
  };

  struct Component {
    double frequency, wavenumber, phase;
    double elevation, potential, displacement;  ///< amplitudes at the still level
    bool is_bound = false;                      ///< a harmonic of the first
  };

  Sea sea;
  double period = 0;
  std::vector<Component> components;

 private:
  [[nodiscard]] double growth(const Component& component, double x, double time) const;
  void add(double frequency, double amplitude, double phase);

  double group_speed_ = 1;
};

}  // namespace fieldline::sph
