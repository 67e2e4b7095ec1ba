#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fieldline/case/expect.hpp"
#include "fieldline/run/job.hpp"

namespace fieldline {

class Checkpoints;
struct CheckpointPolicy;

/// With the keys that all problems share.
[[nodiscard]] std::span<const Problem> problems();
/// Those keys.
[[nodiscard]] KeyList common_keys();

/// From a case to its result.
class Simulation {
 public:
  /// Checks the case, loads its files and sizes the run. Throws InputError.
  Simulation(const Case& input, const Device& device);

  /// The same on the device that `choice` names, which for "auto" is the best one that can run the case. It
  /// reads a copy of `input`.
  [[nodiscard]] static Simulation on_best_device(const Case& input, std::string_view choice,
                                                 const Communicator& ranks);

  /// With the defaults that were read.
  [[nodiscard]] const Case& input() const { return input_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] std::string_view problem() const { return problem_; }
  [[nodiscard]] Plan plan() const { return job_->plan(); }
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

  /// Throws RunError where the run fails. Its warnings include those above. Fields on grids go to
  /// `sink` while it runs, and those on tetrahedra to `field_sink`, or else into the result.
  [[nodiscard]] Result run(const Progress& progress = {}, const GridSink& sink = {},
                           const FieldSink& field_sink = {});
  /// For the `run` below, which they must outlive. Where they resume, throws InputError for a checkpoint that
  /// does not suit the case, and may add to the warnings. A problem without checkpoints gets ones that are
  /// not enabled.
  void prepare_checkpoints(Checkpoints& checkpoints, const CheckpointPolicy& policy);
  /// Also throws Stopped. Where the device has several ranks, they all call this, each hands its share of the
  /// fields to its sinks, and the first one's result is complete.
  [[nodiscard]] Result run(const Progress& progress, const GridSink& sink, const FieldSink& field_sink,
                           Checkpoints& checkpoints);
  /// A sentence for each `expect` entry that the result misses, and for an accuracy that it does not reach.
  [[nodiscard]] std::vector<std::string> misses(const Result& result) const;

 private:
  friend class LiveSimulation;

  [[nodiscard]] Result empty_result() const;

  Case input_;
  Device device_;
  std::string_view problem_;
  std::unique_ptr<Job> job_;
  bool is_sweep_ = false;  ///< of parameters
  std::vector<Expectation> expectations_;
  Warnings warnings_;
};

}  // namespace fieldline
