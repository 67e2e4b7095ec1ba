#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fieldline/base/progress.hpp"
#include "fieldline/case/case.hpp"
#include "fieldline/case/expect.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {

/// What is known of a run before it starts.
struct Plan {
  long long elements = 0, unknowns = 0;
  double memory_bytes = 0;  ///< on the device
  Json details = Json::object();
};

class Checkpoints;
struct CheckpointPolicy;
class LiveRun;

/// A case that has been read and checked.
class Job {
 public:
  virtual ~Job() = default;
  [[nodiscard]] virtual Plan plan() const = 0;
  virtual void run(Result& result, const Progress& progress) = 0;
  /// In place of `run`, for a caller that steps. By default it throws InputError.
  [[nodiscard]] virtual std::unique_ptr<LiveRun> start();
};

/// One value of the key `problem`.
struct Problem {
  std::string_view name, description;
  KeyList keys;
  /// Reads every key that it uses, and throws InputError for whatever can be known to be wrong without
  /// running.
  std::unique_ptr<Job> (*prepare)(const Section& root, const Device& device, Warnings& warnings);
};

/// With the keys that all problems share.
[[nodiscard]] std::span<const Problem> problems();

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
  /// A sentence for each `expect` entry that the result misses.
  [[nodiscard]] std::vector<std::string> misses(const Result& result) const;

 private:
  friend class LiveSimulation;

  [[nodiscard]] Result empty_result() const;

  Case input_;
  Device device_;
  std::string_view problem_;
  std::unique_ptr<Job> job_;
  std::vector<Expectation> expectations_;
  Warnings warnings_;
};

}  // namespace fieldline
