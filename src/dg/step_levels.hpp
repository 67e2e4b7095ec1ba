#pragma once

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

struct StepLevels {
  std::vector<int> levels;
  double gain;  ///< over one step for all
};

/// The levels with the least work, for steps in inverse proportion to the `rates`. The highest has the step
/// of `least_rate`, or a shorter one.
[[nodiscard]] StepLevels choose_levels(const Model& model, std::vector<double> rates, double least_rate);

}  // namespace fieldline::dg
