#pragma once

#include "fieldline/bodies/contacts.hpp"
#include "fieldline/particles/model.hpp"

namespace fieldline::sph {

/// Where the free bodies of a basin touch its solids and its walls.
class Collisions {
 public:
  explicit Collisions(const Basin& basin);

  /// Those that may close within a step, for the pose of each body.
  [[nodiscard]] std::vector<bodies::Contact> find(const std::function<Pose(int)>& pose_of) const;

  std::optional<Overlap> overlap;

 private:
  struct Solid {
    int body;
    bodies::Collider collider;
    std::optional<Bounds> extent;  ///< at the start; a wall of the box has none
  };
  struct Pair {
    int own, other;  ///< solids, of which the first is free
    /// Of the points of a guided body that reaches into the other, as a flap does.
    std::vector<bool> is_spared = {};
  };

  void add_pair(int own, int other);
  [[nodiscard]] std::optional<int> index_in_dynamics(int body) const;

  const Basin& basin_;
  std::vector<Solid> solids_;
  std::vector<Pair> pairs_;
};

}  // namespace fieldline::sph
