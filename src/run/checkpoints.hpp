#pragma once

// When a run saves its state, and how it carries on from one.

#include <filesystem>
#include <set>

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/case/case.hpp"
#include "ranks/archive.hpp"

namespace fieldline {

struct Result;

/// The run has saved its state and stopped, as it was asked to.
class Stopped : public Error {
 public:
  Stopped(int its_signal, const std::string& message) : Error("{}", message), signal(its_signal) {}

  int signal;
};

struct CheckpointPolicy {
  std::filesystem::path folder;
  double interval = 600;  ///< seconds of wall time
  bool resumes = false;
  /// Also at the end of a run that is short and has no checkpoint yet.
  bool saves_end = false;
  /// The number of a signal that asks the run to stop, or 0.
  std::function<int()> stop_signal = {};
  /// Hears of a checkpoint that could not be written, after which the run goes on.
  std::function<void(const std::string&)> warn = {};
  /// Gets what a run has found so far, where that is of use without the rest.
  std::function<void(const Result&)> publish = {};
};

/// All ranks make the same calls.
class Checkpoints {
 public:
  using State = std::function<void(Archive&)>;

  /// None are written.
  Checkpoints() = default;
  /// Where it resumes, throws InputError for a checkpoint that is damaged, or whose case differs in more than
  /// `free_keys` and their members.
  Checkpoints(CheckpointPolicy policy, Communicator ranks, Fingerprint fingerprint,
              const std::vector<std::string>& free_keys);

  [[nodiscard]] bool is_enabled() const { return !policy_.folder.empty(); }
  /// Until `end_restoring` or the first pause.
  [[nodiscard]] bool is_resuming() const { return saved_ != nullptr; }
  /// Whether this key is not as in the checkpoint.
  [[nodiscard]] bool has_changed(const std::string& key) const { return changed_.contains(key); }
  /// As TOML; empty where the case of the checkpoint did not give it. Format 1 has the defaults too.
  [[nodiscard]] std::string saved_value(const std::string& key) const {
    return saved_values_.contains(key) ? saved_values_.at(key) : "";
  }
  [[nodiscard]] bool has_new_end() const { return has_changed("time.end") || has_changed("time.steps"); }
  /// An InputError for a checkpoint that does not suit the case, for this reason.
  [[noreturn]] void refuse(std::string_view reason) const;

  /// While the handle lives, checkpoints hold this state. A run that resumes gets it back at once.
  [[nodiscard]] std::shared_ptr<void> keep(State state);
  /// The same for good, before any of those.
  void keep_always(State state);
  /// What is kept from now on starts afresh.
  void end_restoring() { saved_.reset(); }
  /// While the handle lives, runs are parts of a study that has so many behind it. Only its end and its
  /// results count.
  [[nodiscard]] std::shared_ptr<void> nest(std::int64_t done);
  [[nodiscard]] bool is_nested() const { return outer_step_.has_value(); }

  // The places where all that is kept is whole. They throw Stopped.

  /// Saves where the interval is over.
  void pause(std::int64_t step);
  /// Also where that takes only a fiftieth of the work since the last time.
  void pause_after_result(std::int64_t step);
  /// After the last step, so that a later end can follow.
  void finish(std::int64_t step);
  /// Whatever the policy, and for a caller that steps. Throws RunError.
  void save(const std::filesystem::path& folder, std::int64_t step);
  /// For work of this rank that has no state worth keeping. False where a signal has made it give up; a pause
  /// must then follow.
  [[nodiscard]] bool finishes(const std::function<void()>& work) const;

  void publish(const Result& partial) const {
    if (policy_.publish) policy_.publish(partial);
  }

  std::int64_t resumed_from_step = 0;
  double seconds = 0;  ///< that saving has taken
  std::vector<std::string> failures;

 private:
  [[nodiscard]] int stop_signal() const { return policy_.stop_signal ? policy_.stop_signal() : 0; }
  void save_if(bool is_due, std::int64_t step);

  CheckpointPolicy policy_;
  Communicator ranks_;
  Fingerprint fingerprint_;
  std::set<std::string> changed_;
  std::map<std::string, std::string> saved_values_;
  std::unique_ptr<Archive> saved_;
  bool is_unchanged_ = false;  ///< since it was read
  std::optional<std::int64_t> outer_step_;
  std::vector<State> states_;
  Stopwatch since_saved_;
  double last_seconds_ = 0;
};

}  // namespace fieldline
