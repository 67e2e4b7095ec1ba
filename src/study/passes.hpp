#pragma once

// One case at several resolutions, and the errors that follow from their differences.

#include "base/packer.hpp"
#include "case/errors.hpp"

namespace fieldline {

struct Pass {
  /// The error is expected to be in proportion to this: a power of the spacing, or the sum of an estimator.
  double measure = 0;
  long long unknowns = 0;
  Json results = Json::object();

  double seconds = 0;
};

void serialize(Members& members, Pass& pass);

/// A number at one resolution.
struct Observed {
  double measure, value;
};

/// The error of `answer` from up to two coarser values, the nearest first, or from one finer value. It is
/// Richardson's estimate with a margin, at the order that the values show where that is below the expected
/// one. Values that are not `regular` show no order, and each coarser one gives an estimate of its own.
[[nodiscard]] double extrapolated_error(Observed answer, std::span<const Observed> others,
                                        bool is_regular = true);

struct Passes : std::vector<Pass> {
  /// Adds to the errors of a result with this measure what the passes nearest to it show. An error that is
  /// null stays so, and one that is missing counts as zero. A number that no other pass has gets null.
  void add_errors(Result& result, double measure, bool checks_order = true, bool is_regular = true) const;
  /// Lists them under `method`, and plots the first answers against the unknowns.
  void report(Result& result) const;
};

}  // namespace fieldline
