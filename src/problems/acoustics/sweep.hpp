#pragma once

// Frequencies that are solved one by one: shared among the ranks, and kept in checkpoints.

#include "case/checkpoints.hpp"
#include "fieldline/base/progress.hpp"
#include "problems/common/figures.hpp"

namespace fieldline {

/// Fills a result of its own for one frequency. Its `results` become that entry of `sweep`.
using FrequencySolver = std::function<void(Result& part, const Occasion& occasion, const Progress& progress)>;

/// `work` is a measure of each frequency's time. With `has_bands`, curves have spreads. Only the first rank's
/// result is complete.
void run_sweep(std::span<const double> frequencies, std::span<const double> work,
               const FrequencySolver& solve, bool has_bands, const Communicator& ranks,
               Checkpoints& checkpoints, Result& result, const Progress& progress);

}  // namespace fieldline
