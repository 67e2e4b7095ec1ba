#pragma once

#include "case/point_sets.hpp"
#include "problems/flow/observers.hpp"
#include "problems/flow/settings.hpp"
#include "problems/flow/steady_fields.hpp"
#include "run/time_loop.hpp"

namespace fieldline {

class FlowJob final : public SteppedJob {
 public:
  FlowJob(const Section& root, Device device, Warnings& warnings);

  [[nodiscard]] Plan plan() const override;
  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override;
  [[nodiscard]] std::vector<std::string> free_keys() const override;
  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override;
  [[nodiscard]] std::unique_ptr<Stepper> start() override;
  void describe(Result& result) const override;
  [[nodiscard]] std::optional<Resolution> resolution() const override;
  void add_own_errors(Result& result) const override { settings_.add_errors(result, plan_); }
  void derive_errors(Result& result) const override;
  void start_from(const SteppedJob& coarser) override { start_ = dynamic_cast<const FlowJob&>(coarser).end_; }

 private:
  class Run;

  void read_fluid(lbm::FlowModel& model) const;
  [[nodiscard]] lbm::Footprint footprint_of(const lbm::Scheme& scheme, const Index3& size, double cells,
                                            double crossings) const;
  /// Also counts the cells, and sees whether their means fit too.
  void require_memory_fit(Warnings& warnings);
  /// Takes the model as its own, unless it throws.
  void make_plan(lbm::FlowModel model, const FlowSettings& settings);
  /// Puts the warnings about the present plan in the place of those about the first.
  void update_warnings(Warnings& warnings) const;
  [[nodiscard]] bool has_force_profile() const;

  [[nodiscard]] std::vector<Judged> judged() const;
  [[nodiscard]] lbm::FlowModel nudged_model() const;

  Section root_;
  Device device_;
  FlowRegion region_;
  FlowSettings settings_;
  std::vector<PointSet> probes_;
  FlowSetup setup_;
  std::int64_t cells_ = 0;
  std::vector<std::int64_t> level_cells_;
  lbm::Footprint footprint_;
  lbm::FlowPlan plan_;
  std::vector<Reference> references_;
  Warnings first_warnings_;
  std::shared_ptr<const SteadyFields> start_, end_;  ///< of a coarser level, and of this one
  int restarts_ = 0;
  bool finds_average_ = false;    ///< its start, or its end
  bool keeps_means_ = false;      ///< of the cells
  bool keeps_poor_plan_ = false;  ///< from a checkpoint with an earlier end
};

}  // namespace fieldline
