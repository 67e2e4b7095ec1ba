#pragma once

// The one loop over runs, with their checkpoints and their ranks.

#include "fieldline/base/progress.hpp"
#include "fieldline/case/result.hpp"
#include "run/checkpoints.hpp"

namespace fieldline {

struct Study {
  struct Run {
    std::string name;   ///< in checkpoints, where it stands for all that sets the run apart
    std::string label;  ///< for people
    double work = 1;    ///< a measure of its time
    bool has_pictures = true;
  };

  std::string kind;    ///< of a run, such as "frequency"
  std::string plural;  ///< of that
  std::vector<Run> runs;
  /// Fills a result of the run's own. Ranks take different runs, and get no checkpoints for them.
  std::function<void(int index, Result& part, const Progress&, Checkpoints&)> solve;
  /// On the first rank, in the order of the runs, and then `conclude` once. Also for a study that has
  /// stopped, which lacks some.
  std::function<void(int index, Result part, Result& whole)> absorb;
  std::function<void(Result& whole)> conclude = [](Result&) {};
  /// All ranks solve each run together after all, and checkpoints reach into it.
  bool is_collective = false;
  /// With this, runs are absorbed as they come, and checkpoints hold this state in their place. Otherwise
  /// they hold each run, so that the list may change.
  Checkpoints::State sums = {};

  /// Only the first rank's result is complete.
  void run(const Communicator& ranks, Checkpoints& checkpoints, Result& result,
           const Progress& progress) const;
};

/// For `absorb`: fields go to the sink where there are several ranks, so that the first never holds them all.
void take_fields(Result& part, Result& whole, const Communicator& ranks);

}  // namespace fieldline
