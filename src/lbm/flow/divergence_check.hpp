#pragma once

#include "fieldline/lbm/flow.hpp"

namespace fieldline::lbm {

/// In cells per step. The equilibrium has negative populations well before it.
inline constexpr double broken_speed = 0.7;

/// Tells a flow that is faster than planned from one that diverges, and stops both.
class DivergenceCheck {
 public:
  /// Both must outlive it.
  DivergenceCheck(std::span<const Solver> levels, const FlowPlan& plan) : levels_(levels), plan_(plan) {}

  /// The steps until the next check. They are few while something looks wrong, so that its place is found.
  [[nodiscard]] int check_interval() const {
    return std::max(1, (is_alert_ ? 8 : 96) >> (levels_.size() - 1));
  }
  /// With the totals of each level. `ramp` is the fraction of the inflow that has been reached.
  void check(std::span<const Totals> of_levels, double ramp);
  void serialize(Archive& archive);

  double most_speed = 0, most_density = 0;  ///< so far; for the speed, see `counted_speed`

 private:
  struct Suspect {
    Vec3 place;
    bool is_rough = true;  ///< its velocity is unlike its neighbours'
  };

  /// Of the highest speed now. Eddies pass their usual one for moments, which does no harm.
  [[nodiscard]] double counted_speed(double highest);
  [[nodiscard]] Suspect find_suspect(int level) const;
  [[noreturn]] void fail(int level) const;

  std::span<const Solver> levels_;
  const FlowPlan& plan_;
  double examined_speed_ = 0, lasting_speed_ = 0;
  int last_step_ = 0;
  bool is_alert_ = false;
};

}  // namespace fieldline::lbm
