#pragma once

// Weakly compressible SPH. Everything here is in SI units; in two dimensions, per metre of depth.

#include "fieldline/device/device.hpp"
#include "fieldline/particles/model.hpp"

namespace fieldline {
class Archive;
}

namespace fieldline::sph {

/// The whole state of the fluid, in the solver's order. An id is a particle's index among the fluid sites;
/// those that openings feed follow.
struct Particles {
  std::vector<int> ids;
  std::vector<Vec3> positions, velocities;
  std::vector<double> pressures;
  std::vector<double> volumes = {};  ///< at rest. Without any, each has that of a cell of the lattice
};

[[nodiscard]] Particles sorted_by_id(const Particles& particles);

/// Of the fluid within the domain. NaN where there is none.
struct Survey {
  Bounds extent;  ///< to half a spacing beyond the outermost particles
  Vec3 center, mean_velocity;
  double kinetic_energy = 0, highest_speed = 0;
  double mach = 0;         ///< of the root mean square speed
  double compression = 0;  ///< the mean of |rho / rho0 - 1|
  double volume = 0;
};

/// All zero in the air.
struct Sample {
  double wetness = 0;  ///< the fluid's fraction of what is not wall around the point: 1/2 at the surface
  double pressure = 0;
  Vec3 velocity = {};
};

using bodies::Load;

struct Footprint {
  double bytes = 0, largest_buffer_bytes = 0;
};
[[nodiscard]] Footprint estimate_footprint(const DeviceInfo& device, const Basin& basin, double fluid,
                                           double walls, Precision precision);

/// The ranks of the device each take a slab. They all make the same calls, and get the results of the whole
/// fluid.
class Solver {
 public:
  Solver(const Device& device, const Model& model, const Scheme& scheme);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  /// The longest step that the present speeds, accelerations and tethers allow.
  [[nodiscard]] double stable_step() const;
  /// One step to this time. Where the flow blows up, it or one of the next three throws RunError, or else the
  /// next call that reads the fluid.
  void step_to(double time);
  /// One stable step, shortened so that steps of its length reach `goal` exactly.
  void step_towards(double goal);
  void advance_to(double goal);
  /// Replaces the fluid by these particles, of which there may be fewer. Throws InputError, and changes
  /// nothing, for one that lies outside the box or in a solid, or is too fast or too dense for the scheme.
  void set_particles(const Particles& particles);
  /// Saves or restores the state, for any device and ranks.
  void serialize(Archive& archive);

  [[nodiscard]] const Model& model() const;
  [[nodiscard]] double time() const;
  [[nodiscard]] std::int64_t steps() const;
  [[nodiscard]] int count() const;
  /// Particles that left the domain other than by an outlet, or were pressed into a wall, and are gone.
  [[nodiscard]] int lost() const;
  /// For each body of the basin, from where its surface was given.
  [[nodiscard]] std::vector<Placement> placements() const;
  /// Of those that are free, in their order.
  [[nodiscard]] const bodies::Dynamics& dynamics() const;
  [[nodiscard]] std::size_t device_bytes() const;
  [[nodiscard]] const Communicator& ranks() const;
  /// The most particles that one rank has, and how often the slabs were cut anew.
  [[nodiscard]] int largest_share() const;
  [[nodiscard]] int rebalancings() const;
  /// That this rank sent in the last step.
  [[nodiscard]] std::size_t halo_bytes() const;

  /// Those of this rank.
  [[nodiscard]] Particles particles() const;
  [[nodiscard]] Survey survey() const;
  /// The functions below read the solver as it is when they are called. Points must lie in the basin's box.
  [[nodiscard]] std::function<std::vector<Sample>()> sampler(std::span<const Vec3> points) const;
  /// For each body of the basin; zero for those that are not metered.
  [[nodiscard]] std::function<std::vector<Load>()> load_meter() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What stands on an upright line.
struct WaterColumn {
  double height = 0;  ///< of the surface, or of dry ground, above the bottom of the box
  double depth = 0;   ///< the wet length
};

/// For the lines through these points.
[[nodiscard]] std::function<std::vector<WaterColumn>()> make_gauge(const Solver& solver, Upward up,
                                                                   std::span<const Vec3> points);

}  // namespace fieldline::sph
