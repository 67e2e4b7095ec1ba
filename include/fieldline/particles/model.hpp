#pragma once

// A free-surface flow in SI units, and the choices of weakly compressible SPH for it.

#include <memory>

#include "fieldline/particles/basin.hpp"

namespace fieldline::sph {

struct Model {
  Model(Basin its_basin, std::function<Vec3(double)> its_gravity);

  std::shared_ptr<const Basin> basin;
  std::shared_ptr<const std::vector<WallSite>> walls;
  std::function<Vec3(double)> gravity;  ///< in time
  double density = 1000;
  double viscosity = 0;  ///< kinematic
  /// Gravity and motions are never asked for a later time.
  double horizon = Bounds::infinity;
  std::function<Vec3(Vec3)> initial_velocity = {};
  std::function<double(Vec3)> initial_pressure = {};  ///< in place of the hydrostatic one
};

enum class Smoothing { wendland, cubic };
inline constexpr std::array<std::string_view, 2> smoothing_names{"wendland", "cubic"};

struct Scheme {
  double sound_speed = 0;
  Precision precision = Precision::float32;
  Smoothing smoothing = Smoothing::wendland;
  /// The step in units of the time that sound takes over the smoothing length, which is half the support.
  double courant = 0.8;
  double artificial_viscosity = 0.02;  ///< Monaghan's alpha
  double density_diffusion = 0.1;      ///< delta
  bool shifts = false;
};

/// The speed that the fall, the start, the moving walls and gravity along periodic axes can give the bulk of
/// the fluid within `duration`. Sound should be ten times as fast.
[[nodiscard]] double expected_speed(const Model& model, double duration);

/// How quickly gravity and the motions change within `duration`.
struct Agitation {
  /// The highest of their angular frequencies, times the depth of the fluid or the size of a full tank. The
  /// fluid acts as incompressible where sound is at least three times as fast.
  double speed = 0;
  std::vector<double> jolts;  ///< for each body, about the largest jump in its velocity
};
[[nodiscard]] Agitation find_agitation(const Model& model, double duration);

[[nodiscard]] Vec3 mean_gravity(const Model& model, double duration);

/// The kinematic viscosity that the artificial one amounts to.
[[nodiscard]] double artificial_viscosity(const Model& model, const Scheme& scheme);

/// The stable step where signals travel at `cfl_speed` times the speed of sound.
[[nodiscard]] double stable_step(const Model& model, const Scheme& scheme, double cfl_speed = 1);

/// A moving body at one time. Rates are differences over `interval` within the model's horizon.
struct Pose {
  Placement turn;  ///< since time 0, about the origin
  Vec3 anchor, velocity, acceleration, spin, spin_rate;
};
[[nodiscard]] Pose pose_at(const Model& model, const Body& body, double time, double interval);

}  // namespace fieldline::sph
