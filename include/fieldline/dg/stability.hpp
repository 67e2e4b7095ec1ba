#pragma once

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// Fields that grow, and have a higher Solver::phase_per_step, do so because the step is too long.
inline constexpr double unresolved_phase = 1.4;

struct StableStep {
  double seconds;
  int element;  ///< where the mode that limits it is strongest
};

/// Nine tenths of the limit that the largest eigenvalue sets, and shorter until noise dies away in a trial.
/// Both are found on the host, around the smallest elements. Throws InputError for Euler's method with the
/// central flux, which no step makes stable.
[[nodiscard]] StableStep stable_step(const std::shared_ptr<const Model>& model, Scheme scheme);

struct LocalSteps {
  double seconds;           ///< of the highest level
  int element;              ///< as in StableStep
  std::vector<int> levels;  ///< of each element. Those of neighbours differ by 1 at most
};

/// Steps in classes of powers of two, for the upwind flux and the low-storage method. None is above
/// `longest`, unless all are alike. There are none where they would gain little.
[[nodiscard]] std::optional<LocalSteps> local_steps(const std::shared_ptr<const Model>& model, Scheme scheme,
                                                    double longest = Bounds::infinity);

}  // namespace fieldline::dg
