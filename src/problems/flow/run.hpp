#pragma once

// What the flows on a lattice share of their settings, and the run that follows from those.

#include "case/checkpoints.hpp"
#include "fieldline/base/progress.hpp"
#include "fieldline/case/case.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/lbm/flow_model.hpp"
#include "fieldline/lbm/solver.hpp"

namespace fieldline {

/// Otherwise the plan's stream is a guess.
[[nodiscard]] inline bool has_given_stream(const lbm::FlowModel& model) {
  return model.initial_velocity || std::ranges::count(model.domain->patches, lbm::Condition::velocity) > 0;
}

struct FlowRun {
  static const TableKey time_key;
  /// Members of `[lattice]`, and one of `[output]`.
  static const NumberKey magic_key, mach_key, interval_key;

  /// Leaves the fields and the collision to the problem.
  FlowRun(const Section& root, const Section& lattice, const Section& output, const Device& device);

  /// `key` lists some collisions, from the first on. Also reads the magic number.
  void read_collision(const Section& lattice, const TextKey& key);
  /// Refuses a given time step, a start of the average or an interval that does not suit the plan.
  void require_fit(const Section& root, const Section& output, const lbm::FlowPlan& plan) const;
  /// Beyond all steps where there is no average.
  [[nodiscard]] int first_averaged_step(const lbm::FlowPlan& plan) const;

  [[nodiscard]] static std::vector<std::string> free_keys() {
    return {"time.end", "time.steps", "time.tolerance", "lattice.streaming", "lattice.addressing"};
  }
  /// Gives the plan of a checkpoint the end of the case, for which `fresh` was made. Warns of the choices
  /// that no longer suit.
  void extend(lbm::FlowPlan& saved, const lbm::FlowPlan& fresh, const lbm::FlowModel& model,
              const Checkpoints& checkpoints, Warnings& warnings) const;

  /// A flow at its start, and its output.
  struct Subject {
    std::function<int()> steps;
    std::function<void(int steps, const std::function<void()>& pause)> advance;
    Checkpoints::State keep;
    std::function<lbm::Totals()> compare;
    std::function<void(bool is_averaged, bool is_last)> sample;
    std::function<void()> write_fields;
    std::string unrest;  ///< begins a sentence on why it may not become steady
  };
  /// To the end, or until the flow is steady. Writes the fields that are due before that.
  void run(const Subject& subject, const lbm::FlowPlan& plan, int sample_steps, Result& result,
           const Progress& progress, Checkpoints& checkpoints) const;

  lbm::VelocitySet velocities;
  lbm::FlowOptions options;
  std::optional<double> average_from;
  double tolerance = 0;  ///< of a steady flow
  std::vector<std::string> fields;
};

}  // namespace fieldline
