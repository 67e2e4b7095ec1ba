#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fieldline/bem/ground.hpp"
#include "fieldline/bem/potential.hpp"
#include "fieldline/bem/settings.hpp"
#include "fieldline/geometry/surface_query.hpp"

namespace fieldline::bem {

/// p = amplitude * exp(i k direction . x), with a unit direction.
struct PlaneWave {
  Vec3 direction;
  Complex amplitude;
};

/// p = amplitude * exp(i k r) / r
struct PointSource {
  Vec3 position;
  Complex amplitude;
};

/// What drives one solution.
struct Excitation {
  std::vector<PlaneWave> plane_waves = {};
  std::vector<PointSource> point_sources = {};
  /// The wall's velocity into the fluid at the corners of each triangle, in m/s; empty for walls at rest.
  std::vector<std::array<Complex, 3>> velocities = {};

  [[nodiscard]] std::vector<Vec3> source_positions() const;
  /// With the reflections of its waves and sources.
  [[nodiscard]] Excitation over(const std::optional<Ground>& ground, double wavenumber) const;
};

struct Wall {
  bool is_soft = false;    ///< no pressure
  Complex admittance = 0;  ///< velocity into the wall over pressure; 0 is hard
};

/// A surface that bounds a fluid.
class AcousticDomain {
 public:
  enum class Face {
    solid,  ///< with fluid in front
    thin,   ///< with fluid on both sides; its pressure is that in front less that behind
    flush,  ///< in the ground
  };

  /// Orients the mesh, and drops the faces on which a body stands on the ground. Throws InputError where the
  /// mesh crosses itself or the ground, or where it is open other than at the ground and at the `thin`
  /// triangles.
  AcousticDomain(SurfaceMesh mesh, bool is_interior, std::span<const int> thin = {},
                 std::optional<Ground> ground = {});

  /// Its normals point into the fluid.
  [[nodiscard]] const std::shared_ptr<const SurfaceMesh>& mesh() const { return mesh_; }
  /// For each of its triangles, that of the mesh that was given.
  [[nodiscard]] const std::vector<int>& kept() const { return kept_; }
  [[nodiscard]] const std::optional<Ground>& ground() const { return ground_; }
  /// The mesh, and after its vertices and triangles their mirror images in the ground. An image has the
  /// second and third corner exchanged.
  [[nodiscard]] const std::shared_ptr<const SurfaceMesh>& with_images() const { return with_images_; }
  /// Of a triangle of `with_images`: the one of `mesh` that it is, or is the image of.
  [[nodiscard]] int original_of(int triangle) const { return originals_[triangle]; }
  [[nodiscard]] Face face(int triangle) const { return faces_[originals_[triangle]]; }
  /// Of vertices that were moved, slits, and screens that are too coarse.
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }
  [[nodiscard]] bool is_interior() const { return is_interior_; }
  /// Whether the fluid surrounds a body, whose own resonances would spoil a plain integral equation.
  [[nodiscard]] bool surrounds_body() const { return surrounds_body_; }
  [[nodiscard]] const SurfaceQuery& query() const { return *query_; }
  /// The solid triangles of `with_images` that bound each closed volume of fluid.
  [[nodiscard]] const std::vector<std::vector<int>>& cavities() const { return cavities_; }

  enum class Place { fluid, wall, solid };
  /// A point counts as on the wall up to a twentieth of a triangle behind it, where the curved surface that
  /// the triangles stand for may lie.
  [[nodiscard]] Place place_of(Vec3 point) const;

 private:
  void settle(SurfaceMesh& mesh);
  void check_screens(const SurfaceMesh& screens);
  void orient_solids(SurfaceMesh& mesh);
  void orient_screens(SurfaceMesh& mesh);
  [[nodiscard]] bool is_fluid(Vec3 point) const;

  std::optional<Ground> ground_;
  std::shared_ptr<const SurfaceMesh> mesh_, with_images_;
  Warnings warnings_;
  std::vector<int> kept_, originals_;
  std::vector<Face> faces_;
  std::shared_ptr<const SurfaceQuery> query_, solids_;  ///< the second with images, or null
  std::vector<std::vector<int>> cavities_;
  bool is_interior_, surrounds_body_ = false;
};

struct AcousticModel {
  std::shared_ptr<const AcousticDomain> domain;
  double frequency = 0, sound_speed = 343, density = 1.2;
  std::vector<Wall> walls;  ///< one a triangle
  /// Whether the pressure at a point on a wall comes from the integral equation once more (Sloan's
  /// iteration), which removes the error of interpolating between the vertices.
  bool iterates_at_walls = false;

  [[nodiscard]] double wavenumber() const { return 2 * pi * frequency / sound_speed; }
};

/// The sound of one excitation. Pressures are complex peak amplitudes in Pa, with time dependence exp(-i
/// omega t).
class SoundField {
 public:
  /// `surface` is the field that the walls radiate: their pressure as its double layer, and minus the normal
  /// derivative of the pressure as its discontinuous linear single layer. `pressures` are those at the
  /// vertices.
  SoundField(AcousticModel model, const Excitation& excitation, Potential surface, Vector pressures);

  /// At each vertex.
  [[nodiscard]] const Vector& surface_pressure() const { return pressures_; }
  /// The fluid's velocity away from the wall, as its mean on each triangle.
  [[nodiscard]] Vector surface_velocity() const;

  /// With its reflection from the ground.
  [[nodiscard]] Complex incident_pressure(Vec3 point) const;
  /// The total less the incident pressure; NaN outside the fluid.
  [[nodiscard]] Vector scattered_pressure(const Device& device, std::span<const Vec3> points,
                                          const Options& options) const;
  /// F in p ~ F exp(i k r) / r, of the walls and of the point sources; NaN below the ground.
  [[nodiscard]] Vector scattered_far_field(const Device& device, std::span<const Vec3> directions,
                                           const Options& options) const;
  [[nodiscard]] Complex incident_far_field(Vec3 direction) const;

  /// In W. Outside a body: what the walls and the point sources together carry to infinity, which with a
  /// plane wave is the scattered power. Inside: what the moving walls and the point sources put into the
  /// fluid.
  [[nodiscard]] double radiated_power(const Device& device, const Options& options) const;
  [[nodiscard]] double absorbed_power() const;

 private:
  /// Half the real part of the integral of conj(pressure) times a function that is linear on each triangle.
  [[nodiscard]] double surface_power(const std::function<Complex(int triangle, int corner)>& velocity) const;
  [[nodiscard]] double power_at_infinity(const Device& device, const Options& options) const;
  /// With `regular[j]` the pressure at source j that does not come from a point source.
  [[nodiscard]] double point_source_power(std::span<const Complex> regular) const;

  AcousticModel model_;
  Excitation excitation_;
  Potential surface_;
  Vector pressures_;
};

/// The incident pressure and its gradient.
[[nodiscard]] FieldSample incident_field(const Excitation& excitation, double wavenumber, Vec3 point);

/// Solves the direct integral equation, combined with its normal derivative after Burton and Miller where the
/// fluid surrounds a body. The unknown at each vertex is the pressure, or on a soft wall its normal
/// derivative.
[[nodiscard]] std::vector<SoundField> solve_acoustics(const Device& device, const AcousticModel& model,
                                                      std::span<const Excitation> excitations,
                                                      const SolveSettings& settings, SolveReport& report);

}  // namespace fieldline::bem
