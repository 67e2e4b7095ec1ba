#pragma once

// `[time]` and `output.interval`, and what a resumed run makes of a new end.

#include "fieldline/case/case.hpp"
#include "run/checkpoints.hpp"

namespace fieldline {

struct TimeSpan {
  /// How a problem may end, besides at a time or after some steps.
  /// One that `settles` may also become steady, and by default ends when its means are known.
  enum class Ending { given, steady, automatic, settles };

  static const NumberKey end_key, step_key, average_key, interval_key;
  static const IntegerKey steps_key;

  /// `[time]`, with further members of the problem's own.
  [[nodiscard]] static TableKey table(Ending ending, const KeyList& more, std::string_view help);

  TimeSpan(const Section& its_time, const Section& its_output, Ending ending);

  [[nodiscard]] bool has_end() const { return end || steps; }
  /// Refuses a run of too many steps, and an average that begins too late.
  void require_fit(double duration, double time_step) const;
  /// `least_interval` is the step, unless that shrinks to meet each snapshot.
  void require_few_snapshots(double duration, double least_interval) const;

  Section time, output;
  std::optional<double> end, step, average_from, interval;
  std::optional<int> steps;
  bool is_open_ended = false;  ///< its means decide
};

/// Of a run that keeps the step of its checkpoint.
[[nodiscard]] int steps_to_reach(double end, double time_step, const Checkpoints& checkpoints);
[[noreturn]] void refuse_early_end(const Checkpoints& checkpoints, double saved_time);
void require_later_end(const Checkpoints& checkpoints, std::int64_t steps, double time_step);
void diagnose_kept_choice(Warnings& warnings, std::string_view name, double kept, double fresh, bool is_poor);

}  // namespace fieldline
