#pragma once

#include "problems/free_surface/instruments.hpp"
#include "problems/free_surface/scheme.hpp"
#include "run/time_loop.hpp"

namespace fieldline {

class FreeSurfaceJob final : public SteppedJob {
 public:
  FreeSurfaceJob(const Section& root, Device device, Warnings& warnings);

  [[nodiscard]] Plan plan() const override;
  void describe(Result& result) const override;
  [[nodiscard]] std::optional<Resolution> resolution() const override;
  void add_own_errors(Result& result) const override;
  [[nodiscard]] std::vector<std::string> free_keys() const override { return {"time.end", "time.steps"}; }
  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override;
  [[nodiscard]] std::unique_ptr<Stepper> start() override;

 private:
  class Run;

  sph::Model read_model(const Section& root);

  // In output.cpp.
  void show_particles(Result& result, const sph::Solver& solver) const;
  /// As a `Snapshots::Writer` does. Solids that stand still are written only with the first.
  void write_particles(Result& result, const sph::Solver& solver, std::optional<double> time,
                       bool is_first) const;

  Device device_;
  FlowRegion region_;
  SurfaceDomain setup_;  ///< its basin has gone to the model
  sph::Model model_;
  SurfaceScheme choices_;
  Vec3 mean_gravity_;
  Instruments instruments_;
  std::vector<std::string> fields_;
  bool is_driven_in_time_;  ///< by gravity or a motion
  std::int64_t count_ = 0;
  sph::Footprint footprint_;
};

}  // namespace fieldline
