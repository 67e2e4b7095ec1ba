#pragma once

// Where the bodies are: as their motions say, or as the fluid drives them.

#include "fieldline/particles/solver.hpp"
#include "particles/domain/collisions.hpp"

namespace fieldline::sph {

/// What the fluid does to a body that it drives. The torque is about the body's anchor.
struct Drive {
  Load load;
  double rim = 0;       ///< about the wet particles at the rim of its gaps
  double rim_head = 0;  ///< their pressure, carried to the anchor and summed
};

/// Moves with the waves of its face, and yields to others as a damper does.
class Paddle {
 public:
  Paddle(const Model& model, const WaveFace& its_face);

  /// `push` is the force of the fluid.
  void advance(double time, double step, Vec3 push);
  /// Of each layer of the lattice, from the first site on; those of the body itself where it has no waves.
  [[nodiscard]] std::vector<Pose> layer_poses(double time, double step) const;
  [[nodiscard]] Pose pose() const;

  const WaveFace& face;
  struct State {
    double offset = 0, velocity = 0, acceleration = 0;  ///< inward, beside the motion of the waves
    double yielding = 0;                                ///< the velocity without its return to the middle
    double still_push = 0;
  } state;

 private:
  const Model& model_;
  Vec3 inward_, anchor_;
  std::optional<WaveTrain::Table> sheet_;
};

class Movers {
 public:
  /// Differences in time are taken over `interval` until the first step.
  Movers(const Model& model, double interval);

  /// Whether the fluid drives any, so that each step needs `drives`.
  [[nodiscard]] bool is_driven() const { return !free_.empty() || !paddles.empty(); }
  void advance_to(double end);
  void serialize(Archive& archive);

  [[nodiscard]] Pose pose_of(int body) const;
  /// For each body, from where the case puts it.
  [[nodiscard]] std::vector<Placement> placements() const;
  [[nodiscard]] const bodies::Dynamics& dynamics() const { return dynamics_; }

  std::vector<Drive> drives;  ///< for each body
  std::vector<Paddle> paddles;
  double snap_rate = 0;   ///< the highest of the free bodies
  double time = 0, step;  ///< the last

 private:
  [[nodiscard]] Placement placement_of(int body) const;
  void find_snap_rate();

  const Model& model_;
  std::vector<int> free_;  ///< bodies
  bodies::Dynamics dynamics_;
  /// The acceleration and the spin rate of each free body, over some steps. The pressure in its wall follows
  /// them, and so acts as an added mass; with those of the last step alone a light body would chatter.
  std::vector<std::array<Vec3, 2>> smoothed_ = std::vector<std::array<Vec3, 2>>(free_.size());
  Collisions collisions_;
};

}  // namespace fieldline::sph
