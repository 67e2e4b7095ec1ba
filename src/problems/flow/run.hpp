#pragma once

// What the flows on a lattice share of their settings.

#include "fieldline/lbm/flow_model.hpp"
#include "fieldline/lbm/solver.hpp"
#include "run/time_keys.hpp"

namespace fieldline {

/// Otherwise the plan's stream is a guess.
[[nodiscard]] inline bool has_given_stream(const lbm::FlowModel& model) {
  return model.initial_velocity || std::ranges::count(model.domain->patches, lbm::Condition::velocity) > 0;
}

[[nodiscard]] inline bool may_be_chaotic(const lbm::FlowPlan& plan) {
  return plan.steps > 0 && plan.reynolds > 40;
}

struct FlowRun {
  /// Of two phases, and of one, which may also end when its means are known.
  static const TableKey time_key, open_time_key;
  /// Members of `[lattice]`.
  static const NumberKey magic_key, mach_key;

  /// Leaves the fields and the collision to the problem.
  FlowRun(const Section& root, TimeSpan::Ending ending, const Section& lattice, const Section& output,
          const Device& device);

  /// `key` lists some collisions, from the first on. Also reads the magic number.
  void read_collision(const Section& lattice, const TextKey& key);
  /// Refuses a given time step, a start of the average or an interval that does not suit the plan.
  void require_fit(const lbm::FlowPlan& plan) const;

  /// Those of the tolerance, of rounding, and of a Mach number that does not follow the spacing.
  void add_errors(Result& result, const lbm::FlowPlan& plan) const;

  [[nodiscard]] static std::vector<std::string> free_keys() {
    return {"time.end", "time.steps", "time.tolerance", "lattice.streaming", "lattice.addressing"};
  }
  /// Gives the plan of a checkpoint the end of the case, for which `fresh` was made. Warns of the choices
  /// that no longer suit.
  void extend(lbm::FlowPlan& saved, const lbm::FlowPlan& fresh, const lbm::FlowModel& model,
              const Checkpoints& checkpoints, Warnings& warnings) const;

  TimeSpan span;
  lbm::VelocitySet velocities;
  lbm::FlowOptions options;
  double tolerance = 0;     ///< of a steady flow
  bool holds_mach = false;  ///< above that which would follow the spacing
  std::vector<std::string> fields;
};

}  // namespace fieldline
