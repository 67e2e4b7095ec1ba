#pragma once

// An operator between functions that lie apart, as a sum of channels. In each, an entry is the Green's
// function between one sum of sources for the test function and one for the trial function.

#include "bem/assembly/accuracy.hpp"
#include "bem/compression/leaves.hpp"
#include "bem/compression/skeletons.hpp"
#include "fieldline/bem/operator.hpp"

namespace fieldline::bem {

/// What a function v takes of a field u: the integral of w (value * u + slope * du/dn).
struct Trace {
  enum class Weight { function, curl, normal };  ///< w is v, or a component of curl v or of v n

  Complex value = 1, slope = 0;
  Weight weight = Weight::function;
  int axis = 0;
  /// For each triangle, or null.
  const Vector *value_factors = nullptr, *slope_factors = nullptr;

  friend bool operator==(const Trace&, const Trace&) = default;
};

struct Channel {
  Complex factor;
  Trace test, trial;

  /// Of the Green's function.
  [[nodiscard]] int derivatives() const { return (test.slope != 0.0 ? 1 : 0) + (trial.slope != 0.0 ? 1 : 0); }
};

/// One for the operators of Burton and Miller and for each of the four alone, but up to six more for W on
/// functions that jump. They point into `op`.
[[nodiscard]] std::vector<Channel> channels_of(const Operator& op, const Space& test, const Space& trial);

/// Calls `visit(place, fraction of the area)` for the points of a rule that suffices for fields whose sources
/// lie outside `clear`.
void for_each_sample(const Accuracy& accuracy, const Corners& corners, const Ball& clear,
                     const std::function<void(const Barycentric&, double)>& visit);

[[nodiscard]] SourceSums sample_leaf(const ClusteredSpace& functions, int leaf, const Trace& trace,
                                     const Accuracy& accuracy, const Ball& clear);

}  // namespace fieldline::bem
