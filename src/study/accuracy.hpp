#pragma once

// The key `accuracy`, and how errors are held against it.

#include "case/errors.hpp"
#include "fieldline/case/case.hpp"

namespace fieldline {

struct RelativeError {
  double size = 0;            ///< NaN where it is not known
  std::string quantity = {};  ///< that has it, or none for the answers as a whole
};

struct Accuracy {
  static const NumberKey key;

  /// Without `usual_goal`, the default is to estimate.
  Accuracy(const Section& root, std::optional<double> usual_goal);

  /// That of an iteration or a quadrature. By default it follows a goal, down to `least`. One that is given
  /// loosens the usual goal, and must not be above one that is given too.
  [[nodiscard]] double read_tolerance(const Section& table, const NumberKey& tolerance_key,
                                      double without_goal, double least);
  /// Tells that the goal is out of reach. A given goal, or one that `lacks_memory`, counts as missed.
  void report_miss(Result& result, const RelativeError& reached, std::string_view cause,
                   bool lacks_memory) const;

  bool estimates = true, is_given = false;
  std::optional<double> goal;
};

/// Of the quantities that are judged. A vector or a list counts as a whole, and as at least a tenth of the
/// largest of its name. Pressures are relative to their range. Extremes and long lists do not count, nor do
/// instants where there are means.
[[nodiscard]] std::vector<RelativeError> relative_errors(const Result& result,
                                                         std::span<const Judged> judged);
[[nodiscard]] RelativeError worst_error(const Result& result, std::span<const Judged> judged);
/// Whether each error that misses the goal is mostly its floor: the part that no resolution shrinks.
[[nodiscard]] bool is_held_by_floors(std::span<const RelativeError> errors,
                                     std::span<const RelativeError> floors, double goal);

/// Adds this fraction of each quantity to its error, in the same sense.
void add_relative_error(Result& result, double fraction,
                        const std::function<bool(const ResultPath&)>& counts = {});

}  // namespace fieldline
