#pragma once

#include <vector>

#include "fieldline/lbm/solver.hpp"

namespace fieldline::lbm {

/// Tells from comparisons at even intervals how far a flow is from its steady state.
class SteadyStateMonitor {
 public:
  /// `tolerance` is of the velocity, as a root mean square relative to that of the flow.
  SteadyStateMonitor(double tolerance, Storage storage);

  /// Takes the result of `compare`.
  void add(const Totals& totals);

  /// The last change, and all that follow if they go on shrinking at the present rate.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] bool is_steady() const { return error_ <= tolerance_ || is_at_rounding(); }
  /// The changes have stopped shrinking, but only rounding is left of them.
  [[nodiscard]] bool is_at_rounding() const;
  /// The least error that was estimated while they still shrank.
  [[nodiscard]] double remaining() const { return least_error_; }
  /// They have stopped shrinking for far longer than it took to get there.
  [[nodiscard]] bool is_restless() const;
  [[nodiscard]] double change() const { return changes_.back(); }
  /// From 0 to 1.
  [[nodiscard]] double progress() const;
  void serialize(Archive& archive);

 private:
  double tolerance_, rounding_;
  double scale_ = 0, error_ = 1, least_error_ = 1;
  std::vector<double> changes_;
  double halved_to_ = 0;
  int halved_at_ = 0;
};

}  // namespace fieldline::lbm
