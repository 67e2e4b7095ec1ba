#pragma once

#include "case/checkpoints.hpp"
#include "fieldline/problems/simulation.hpp"

namespace fieldline {

/// A job that has checkpoints, and that ranks can share.
class ResumableJob : public Job {
 public:
  void run(Result& result, const Progress& progress) final {
    Checkpoints none;
    run_with(result, progress, none);
  }
  virtual void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) = 0;

  /// The keys that may change between a checkpoint and the run that carries it on.
  [[nodiscard]] virtual std::vector<std::string> free_keys() const = 0;
  /// Saves the choices that depend on the end, or takes them back and fits them to a new end. That may refuse
  /// the checkpoint.
  virtual void serialize_plan(Archive& /*archive*/, const Checkpoints& /*checkpoints*/,
                              Warnings& /*warnings*/) {}
};

/// Of a run that keeps the step of its checkpoint.
[[nodiscard]] inline int steps_to_reach(double end, double time_step, const Checkpoints& checkpoints) {
  const double steps = std::ceil(end / time_step * (1 - 1e-9));
  if (steps > 2e9)
    checkpoints.refuse(
        fmt::format("its time step takes {:.3g} steps to the end, past the limit of 2e+09", steps));
  return static_cast<int>(steps);
}

[[noreturn]] inline void refuse_early_end(const Checkpoints& checkpoints, double saved_time) {
  checkpoints.refuse(fmt::format("it is at step {} ({:.6g} s), which is not before the new end",
                                 checkpoints.resumed_from_step, saved_time));
}

inline void require_later_end(const Checkpoints& checkpoints, std::int64_t steps, double time_step) {
  if (steps <= checkpoints.resumed_from_step)
    refuse_early_end(checkpoints, static_cast<double>(checkpoints.resumed_from_step) * time_step);
}

inline void review_kept_choice(Warnings& warnings, std::string_view name, double kept, double fresh,
                               bool is_poor) {
  if (is_poor)
    warnings.push_back(
        fmt::format("The run keeps the {} of its checkpoint, {:.3g} in SI units, but the drives up to the "
                    "new end call for {:.3g}. Compare with a run that starts afresh.",
                    name, kept, fresh));
}

/// Under `method`, where there are several ranks: the most that one of them sends in a step.
inline void record_halo(Result& result, const Communicator& ranks, std::size_t own_bytes) {
  if (!ranks.is_alone())
    result.method["halo_bytes_per_step"] = std::ranges::max(ranks.gather_all(std::vector{own_bytes}));
}

}  // namespace fieldline
