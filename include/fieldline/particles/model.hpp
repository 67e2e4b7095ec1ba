#pragma once

// A free-surface flow in SI units, and the choices of weakly compressible SPH for it.

#include <memory>

#include "fieldline/particles/basin.hpp"
#include "fieldline/particles/waves.hpp"

namespace fieldline::sph {

/// An inlet or an outlet. Beyond its face lie some layers of fluid, whose velocity is set. Heights are
/// coordinates times `up.sign`.
struct Opening {
  int face;
  Upward up;
  double level;
  bool is_inlet = false;
  /// Of an inlet, in time. An outlet finds the one that holds its level.
  std::function<double(double)> speed = {};
};

/// A face that makes waves, or none, and absorbs those that come to it. Beyond it lies a zone in which the
/// fluid is drawn toward the velocity of those waves, and then a paddle that moves with them and yields to
/// others.
struct WaveFace {
  int face;
  Upward up;
  WettedSection section;
  WaveTrain waves;
  int paddle = 0;                      ///< a body
  double zone_length = 0, stroke = 0;  ///< the paddle has room for so much either way
};

/// Extends a basin, which has all its solids and its fluid, for these upright faces.
void extend_for(Basin& basin, std::span<const Opening> openings, std::span<WaveFace> wave_faces);

struct Model {
  Model(Basin its_basin, std::function<Vec3(double)> its_gravity);

  std::shared_ptr<const Basin> basin;
  std::shared_ptr<const std::vector<WallSite>> walls;
  std::vector<bool> is_reacting;        ///< see find_reacting_bodies
  std::function<Vec3(double)> gravity;  ///< in time
  double density = 1000;
  double viscosity = 0;  ///< kinematic
  /// Gravity and motions are never asked for a later time.
  double horizon = Bounds::infinity;
  std::function<Vec3(Vec3)> initial_velocity = {};
  std::function<double(Vec3)> initial_pressure = {};  ///< in place of the hydrostatic one
  std::vector<Opening> openings = {};
  std::vector<WaveFace> wave_faces = {};
  std::array<bool, 6> is_free_outflow =
      {};  ///< of open faces, through which fluid leaves without counting as lost
};

enum class Smoothing { wendland, cubic };
inline constexpr std::array<std::string_view, 2> smoothing_names{"wendland", "cubic"};

struct Scheme {
  double sound_speed = 0;
  Precision precision = Precision::float32;
  Smoothing smoothing = Smoothing::wendland;
  /// The step in units of the time that sound takes over the smoothing length, which is half the support.
  double courant = 0.8;
  double artificial_viscosity = 0.1;  ///< Monaghan's alpha, on what is not linear in the velocity
  double density_diffusion = 0.1;     ///< delta
  bool shifts = true;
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

/// Where a free body starts within a solid that it could move further into.
struct Overlap {
  int body;
  Vec3 point;
};
[[nodiscard]] std::optional<Overlap> find_overlap(const Model& model);

/// The stable step where signals travel at `cfl_speed` times the speed of sound.
[[nodiscard]] double stable_step(const Model& model, const Scheme& scheme, double cfl_speed = 1);

/// A body at one time. Its velocities are those of the step that ended then.
struct Pose {
  Placement turn;  ///< since time 0, about the origin
  Vec3 anchor, velocity, acceleration, spin, spin_rate;
};
/// Of a body that is at rest or has a motion. Rates are differences over `interval` within the model's
/// horizon.
[[nodiscard]] Pose pose_at(const Model& model, const Body& body, double time, double interval);

}  // namespace fieldline::sph
