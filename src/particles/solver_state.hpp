#pragma once

#include "fieldline/particles/solver.hpp"
#include "particles/swarm.hpp"

namespace fieldline::sph {

/// Between steps `fluid.loose.places` holds the accelerations, and `fluid.loose.motions` is free.
struct Solver::State {
  State(const Device& device, const Model& model, const Scheme& scheme);

  void kick(double step) const;
  void drift(double step);
  void accelerate(double step);
  /// After the particles have moved: sorts them, moves the walls, and accelerates.
  void settle(double step);

  Frame frame;
  Walls walls;
  Swarm fluid;
  Buffer<float> paces;
  Scanner<float> scanner;
  Reals surveys;
  double time = 0, pace = 1;
  std::int64_t steps = 0;
};

/// Items of `survey_fluid`, at most.
inline constexpr int survey_items = 4096;

}  // namespace fieldline::sph
