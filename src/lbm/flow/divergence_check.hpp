#pragma once

#include "fieldline/lbm/flow.hpp"

namespace fieldline::lbm {

/// In cells per step. The equilibrium has negative populations well before it.
inline constexpr double broken_speed = 0.7;

/// Tells a flow that is faster than planned from one that diverges, and stops both.
class DivergenceCheck {
 public:
  /// Both must outlive it.
  DivergenceCheck(const Solver& solver, const FlowPlan& plan) : solver_(solver), plan_(plan) {}

  /// The steps until the next check. They are few while something looks wrong, so that its place is found.
  [[nodiscard]] int check_interval() const { return is_alert_ ? 8 : 96; }
  /// `ramp` is the fraction of the inflow that has been reached.
  void check(const Totals& totals, double ramp);
  void serialize(Archive& archive);

  double most_speed = 0, most_density = 0;  ///< so far

 private:
  struct Suspect {
    Vec3 place;
    bool is_rough = true;  ///< its velocity is unlike its neighbours'
  };

  [[nodiscard]] Suspect find_suspect() const;
  [[noreturn]] void fail(Vec3 place) const;

  const Solver& solver_;
  const FlowPlan& plan_;
  double examined_speed_ = 0;
  bool is_alert_ = false;
};

}  // namespace fieldline::lbm
