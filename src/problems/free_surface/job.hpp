#pragma once

#include "problems/free_surface/output.hpp"
#include "problems/free_surface/scheme.hpp"
#include "problems/resumable_job.hpp"

namespace fieldline {

class FreeSurfaceJob final : public ResumableJob {
 public:
  FreeSurfaceJob(const Section& root, Device device, Warnings& warnings);

  [[nodiscard]] Plan plan() const override;
  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override;
  [[nodiscard]] std::vector<std::string> free_keys() const override { return {"time.end", "time.steps"}; }
  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override;
  [[nodiscard]] std::unique_ptr<LiveRun> start() override;

 private:
  class Live;

  /// Sound crosses the support of the kernel in about three steps.
  static constexpr int steps_per_sample = 4;

  sph::Model read_model(const Section& root);
  /// All that follows the last sample and the last fields.
  void report(const sph::Solver& solver, const SurfaceRecorder& recorder, Result& result) const;

  Device device_;
  FlowRegion region_;
  BasinSetup setup_;  ///< its basin has gone to the model
  sph::Model model_;
  SurfaceScheme choices_;
  Vec3 mean_gravity_;
  Instruments instruments_;
  std::vector<std::string> fields_;
  std::optional<double> interval_;
  bool is_driven_in_time_;  ///< by gravity or a motion
  std::int64_t count_ = 0;
  sph::Footprint footprint_;
};

}  // namespace fieldline
