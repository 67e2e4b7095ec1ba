#pragma once

// What Maxwell's equations are solved in, and how. All is in SI units.

#include <functional>
#include <memory>
#include <optional>

#include "fieldline/dg/material.hpp"
#include "fieldline/geometry/volume_query.hpp"

namespace fieldline::dg {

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

/// An empty sum counts as zeros.
template <class Value>
void add_multiple(std::vector<Value>& sums, Complex factor, const std::vector<Value>& values) {
  sums.resize(values.size());
  for (std::size_t n = 0; n < sums.size(); ++n) sums[n] = sums[n] + factor * values[n];
}

/// A resistance, an inductance and a capacitance. One that is zero is absent.
struct Circuit {
  double resistance = 0, inductance = 0, capacitance = 0;
  bool is_parallel = false;
};

/// No field passes a wall, also on an interior face. A sheet alone has the same E on both of its sides.
struct Wall {
  enum class Type { electric, magnetic, impedance, absorbing, metal, sheet };
  Type type = Type::electric;
  double impedance = 0;
  Material metal = {};              ///< whose surface impedance it has
  double depth = Bounds::infinity;  ///< of that metal
  Circuit circuit = {};             ///< of a square of a sheet
  bool is_symmetry = false;         ///< the model goes on behind it as its mirror image

  /// Whether it has equations of its own, which take its current.
  [[nodiscard]] bool has_current() const { return type == Type::metal || type == Type::sheet; }
  /// Whether tangential E is small on it.
  [[nodiscard]] bool conducts() const {
    return type == Type::electric || type == Type::metal ||
           (type == Type::impedance && impedance < vacuum_impedance / 10);
  }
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
  /// In 1/s. Far below this angular frequency it stretches space in place of damping, as static fields need.
  double shift = 0;
};

struct Model {
  static constexpr int no_wall = -1;

  /// Vacuum within perfect electric conductors.
  explicit Model(std::shared_ptr<const VolumeQuery> its_volume);

  [[nodiscard]] const VolumeMesh& mesh() const { return volume->mesh(); }
  [[nodiscard]] const Material& material(int element) const { return materials[material_of[element]]; }
  [[nodiscard]] bool is_in_pml(int element) const { return pml && pml->holds[element]; }
  [[nodiscard]] double edge_factor(int element) const {
    return edge_factors.empty() ? 1 : edge_factors[element];
  }
  [[nodiscard]] bool absorbs(int side) const {
    return wall_of[side] != no_wall && walls[wall_of[side]].type == Wall::Type::absorbing;
  }
  /// The element that the fields pass to through a side, if they do.
  [[nodiscard]] std::optional<int> neighbour(int side) const {
    return wall_of[side] == no_wall ? std::optional(opposite[side] / 4) : std::nullopt;
  }
  /// Null where there is none.
  [[nodiscard]] const Wall* wall(int side) const {
    return wall_of[side] == no_wall ? nullptr : &walls[wall_of[side]];
  }
  /// The other side of a sheet, if it has two.
  [[nodiscard]] std::optional<int> back_of_sheet(int side) const;
  [[nodiscard]] std::vector<int> elements_outside_pml() const;
  /// Of those elements, the sides where waves leave them: into it, or through an absorbing wall.
  [[nodiscard]] std::vector<int> open_sides() const;
  [[nodiscard]] bool has_loss() const;

  void set_material(std::span<const int> elements, const Material& material);
  /// Also on their opposite sides.
  void set_wall(std::span<const int> sides, const Wall& wall);
  /// Lets the fields that leave through the first sides of the outside enter through the second. Throws
  /// InputError unless those are a shifted copy, with their vertices in the same order.
  void make_periodic(std::span<const int> first, std::span<const int> second);

  std::shared_ptr<const VolumeQuery> volume;
  std::vector<Material> materials{{}};
  std::vector<int> material_of;
  std::vector<Wall> walls{{}};
  std::vector<int> wall_of;   ///< for each side
  std::vector<int> opposite;  ///< as in the mesh, and across periodic faces
  std::vector<Vec3> periods;
  /// For each element or none: it divides the permittivity and the permeability. See edges.hpp.
  std::vector<double> edge_factors;
  std::optional<Pml> pml;
  Band band;  ///< in which metal walls have their true impedance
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
