#pragma once

#include "problems/flow/output.hpp"
#include "problems/flow/settings.hpp"
#include "problems/resumable_job.hpp"

namespace fieldline {

class FlowJob final : public ResumableJob {
 public:
  FlowJob(const Section& root, Device device, Warnings& warnings);

  [[nodiscard]] Plan plan() const override;
  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override;
  [[nodiscard]] std::vector<std::string> free_keys() const override { return FlowRun::free_keys(); }
  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override;
  [[nodiscard]] std::unique_ptr<LiveRun> start() override;

 private:
  class Live;

  void read_fluid(lbm::FlowModel& model) const;
  lbm::Footprint require_room(double cells, double crossings) const;  // NOLINT(modernize-use-nodiscard)
  /// Takes the model as its own, unless it throws.
  void make_plan(lbm::FlowModel model, const FlowSettings& settings);
  /// Puts the warnings about the present plan in the place of those about the first.
  void update_review(Warnings& warnings) const;
  [[nodiscard]] bool has_force_profile() const;
  void describe(Result& result) const;
  void write_fields(const lbm::Flow& flow, Result& result) const;
  [[nodiscard]] lbm::FlowModel nudged_model(Result& result) const;
  void run_once(Result& result, const Progress& progress, Checkpoints& checkpoints) const;
  /// All that follows the last step, besides the review.
  void report(const lbm::Flow& flow, const FlowRecorder& recorder, bool is_steady, Result& result) const;

  Section root_;
  Device device_;
  FlowRegion region_;
  FlowSettings settings_;
  std::vector<PointSet> probes_;
  FlowSetup setup_;
  std::int64_t cells_ = 0;
  lbm::Footprint footprint_;
  lbm::FlowPlan plan_;
  std::vector<Reference> references_;
  Warnings first_review_;
  int restarts_ = 0;
  bool keeps_poor_plan_ = false;  ///< from a checkpoint with an earlier end
};

}  // namespace fieldline
