#pragma once

#include "fieldline/run/job.hpp"
#include "run/checkpoints.hpp"

namespace fieldline {

/// A job that has checkpoints, and that ranks can share.
class ResumableJob : public Job {
 public:
  /// Null for a job that has none after all. The first rank then runs it alone.
  [[nodiscard]] static ResumableJob* of(Job& job) {
    auto* const found = dynamic_cast<ResumableJob*>(&job);
    return found != nullptr && found->is_resumable() ? found : nullptr;
  }

  void run(Result& result, const Progress& progress) final {
    Checkpoints none;
    run_with(result, progress, none);
  }
  virtual void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) = 0;

  [[nodiscard]] virtual bool is_resumable() const { return true; }
  /// The keys that may change between a checkpoint and the run that carries it on.
  [[nodiscard]] virtual std::vector<std::string> free_keys() const { return {}; }
  /// Saves the choices that depend on the end, or takes them back and fits them to a new end. That may refuse
  /// the checkpoint.
  virtual void serialize_plan(Archive& /*archive*/, const Checkpoints& /*checkpoints*/,
                              Warnings& /*warnings*/) {}
};

/// Under `method`, where there are several ranks: the most that one of them sends in a step.
inline void record_halo(Result& result, const Communicator& ranks, std::size_t own_bytes) {
  if (!ranks.is_alone())
    result.method["halo_bytes_per_step"] = std::ranges::max(ranks.gather_all(std::vector{own_bytes}));
}

}  // namespace fieldline
