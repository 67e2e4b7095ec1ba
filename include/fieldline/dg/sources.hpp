#pragma once

#include "fieldline/dg/mirrors.hpp"

namespace fieldline::dg {

/// A source's course in time. It is zero before `start` and after `end`.
struct Signal {
  std::function<double(double)> shape;  ///< of the time since the start
  double start = 0, end = Bounds::infinity;
  /// Above this it has less than a millionth of its strength.
  double highest_frequency = Bounds::infinity;

  double operator()(double time) const { return time >= start && time <= end ? shape(time - start) : 0; }
  [[nodiscard]] Signal delayed(double delay) const {
    return {shape, start + delay, end + delay, highest_frequency};
  }
};

/// A sine under a Gaussian, with a tenth of its strength at the ends of the band. It is odd about its middle,
/// so it leaves no charge. Its peak is 1.
[[nodiscard]] Signal pulse(Band band);
/// The Gaussian alone, which is strongest at 0 Hz and has a tenth of that at this frequency. It leaves
/// charge.
[[nodiscard]] Signal bell_pulse(double frequency);

struct Dipole {
  Vec3 position;
  Vec3 moment;  ///< current times length
  Signal signal;
};

struct Current {
  std::vector<int> elements;
  std::function<Vec3(Vec3)> density;  ///< each thread takes a copy
  Signal signal;
};

/// A point of the quadrature on a side.
struct SidePoint {
  int side;
  TetrahedronPoint point;
  Vec3 position, area;  ///< along the outward normal
};
/// For one side after another. Those of an order integrate the product of two of its polynomials.
[[nodiscard]] std::vector<SidePoint> side_points(const VolumeMesh& mesh, std::span<const int> sides,
                                                 int order);

/// A current that is impressed on a sheet, beside that of its circuit.
struct SheetCurrent {
  std::vector<int> sides;     ///< one of each face
  std::vector<Vec3> density;  ///< in A/m, at their `side_points` of one order more than the solver's
  Signal signal;
};

/// E = field signal(t - (direction . x + detour) / c)
struct PlaneWave {
  Vec3 direction, field;
  Signal signal;
  double detour = 0;
};

/// They add up. Plane waves travel in the background, where the solver holds the scattered field alone.
struct Sources {
  std::vector<Dipole> dipoles = {};
  std::vector<Current> currents = {};
  std::vector<PlaneWave> waves = {};
  Material background = {};
  std::vector<SheetCurrent> sheet_currents = {};
  std::vector<Mirror> grounds = {};  ///< whose reflections are among the waves

  [[nodiscard]] double delay(const PlaneWave& wave, Vec3 point) const {
    return (dot(wave.direction, point) + wave.detour) / background.speed();
  }
  [[nodiscard]] Fields amplitude(const PlaneWave& wave) const {
    return {wave.field, cross(wave.direction, wave.field) / background.impedance()};
  }
  /// Adds a wave with its reflections in the grounds of a model. Throws InputError for one that comes from
  /// below a ground, or lacks a symmetry or a period of the model.
  void add_wave(const Model& model, const PlaneWave& wave);
  /// What must be added to the solver's fields for the total ones.
  [[nodiscard]] Fields incident(const Model& model, int element, Vec3 point, double time) const;
  /// The same for signals of unit amplitude at one frequency.
  [[nodiscard]] Phasors incident_phasors(const Model& model, int element, Vec3 point, double frequency) const;
};

/// The material at the open side that a wave reaches first. Throws InputError where there is none, or it
/// is not plain.
[[nodiscard]] Material background_for(const Model& model, Vec3 direction);

/// The sides at which a plane wave is scattered: walls, and borders of the background. Walls that the wave
/// satisfies by itself are left out, and so is the PML.
[[nodiscard]] std::vector<int> scattering_sides(const Model& model, const Sources& sources,
                                                const PlaneWave& wave);

}  // namespace fieldline::dg
