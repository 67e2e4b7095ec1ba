#pragma once

// What Maxwell's equations are solved in, and how. All is in SI units.

#include <functional>
#include <memory>
#include <optional>

#include "fieldline/geometry/volume_query.hpp"

namespace fieldline::dg {

inline constexpr double speed_of_light = 299792458;
inline constexpr double vacuum_impedance = 1 / (vacuum_permittivity * speed_of_light);

/// In V/m and A/m.
struct Fields {
  Vec3 e, h;
};

inline Fields operator+(const Fields& a, const Fields& b) { return {a.e + b.e, a.h + b.h}; }
inline Fields operator*(double s, const Fields& a) { return {s * a.e, s * a.h}; }

/// Complex peak amplitudes, with time dependence exp(-i omega t).
struct Phasors {
  Fields re, im;
};

inline Phasors operator+(const Phasors& a, const Phasors& b) { return {a.re + b.re, a.im + b.im}; }
inline Phasors operator*(Complex s, const Phasors& a) {
  return {s.real() * a.re + -s.imag() * a.im, s.real() * a.im + s.imag() * a.re};
}

struct Material {
  double permittivity = 1, permeability = 1;  ///< relative
  double conductivity = 0;

  /// Both without the conductivity.
  [[nodiscard]] double speed() const { return speed_of_light / std::sqrt(permittivity * permeability); }
  [[nodiscard]] double impedance() const { return vacuum_impedance * std::sqrt(permeability / permittivity); }
  /// With it: the complex relative permittivity, the wavenumber, and the real part of the wave impedance.
  [[nodiscard]] Complex permittivity_at(double frequency) const {
    return {permittivity, conductivity / (2 * pi * frequency * vacuum_permittivity)};
  }
  [[nodiscard]] Complex wavenumber(double frequency) const {
    return 2 * pi * frequency / speed_of_light * std::sqrt(permeability * permittivity_at(frequency));
  }
  [[nodiscard]] double resistance(double frequency) const {
    return vacuum_impedance * std::sqrt(permeability / permittivity_at(frequency)).real();
  }
  friend bool operator==(const Material&, const Material&) = default;
};

/// No field passes a wall, also on an interior face.
struct Wall {
  enum class Type { electric, magnetic, impedance, absorbing };
  Type type = Type::electric;
  double impedance = 0;
};

/// A perfectly matched layer at one point: three unit vectors at right angles, and the rate of damping along
/// each, in 1/s.
struct Stretch {
  std::array<Vec3, 3> axes;
  Vec3 rates;
};

struct Pml {
  std::vector<bool> holds;  ///< for each element
  std::function<Stretch(Vec3)> stretch;
  double elements_across = 0;  ///< where it is thinnest, on average
};

struct Model {
  static constexpr int no_wall = -1;

  /// Vacuum within perfect electric conductors.
  explicit Model(std::shared_ptr<const VolumeQuery> its_volume);

  [[nodiscard]] const VolumeMesh& mesh() const { return volume->mesh(); }
  [[nodiscard]] const Material& material(int element) const { return materials[material_of[element]]; }
  [[nodiscard]] bool is_in_pml(int element) const { return pml && pml->holds[element]; }
  [[nodiscard]] bool absorbs(int side) const {
    return wall_of[side] != no_wall && walls[wall_of[side]].type == Wall::Type::absorbing;
  }
  /// The element that the fields pass to through a side, if they do.
  [[nodiscard]] std::optional<int> neighbour(int side) const {
    return wall_of[side] == no_wall ? std::optional(mesh().opposite[side] / 4) : std::nullopt;
  }
  [[nodiscard]] std::vector<int> elements_outside_pml() const;
  /// Of those elements, the sides where waves leave them: into it, or through an absorbing wall.
  [[nodiscard]] std::vector<int> open_sides() const;
  [[nodiscard]] bool has_loss() const;

  void set_material(std::span<const int> elements, const Material& material);
  /// Also on their opposite sides.
  void set_wall(std::span<const int> sides, const Wall& wall);

  std::shared_ptr<const VolumeQuery> volume;
  std::vector<Material> materials{{}};
  std::vector<int> material_of;
  std::vector<Wall> walls{{}};
  std::vector<int> wall_of;  ///< for each side
  std::optional<Pml> pml;
  /// At which the surface of a conductor has its true resistance, where the mesh does not resolve the skin.
  double frequency;
};

enum class Flux { upwind, central };
enum class Integrator { low_storage, classical, euler };
inline constexpr std::array flux_names{"upwind", "central"};
inline constexpr std::array integrator_names{"low-storage", "rk4", "euler"};

struct Scheme {
  int order = 3;  ///< 1 to 6
  Precision precision = Precision::float64;
  Flux flux = Flux::upwind;
  Integrator integrator = Integrator::low_storage;
};

}  // namespace fieldline::dg
