#pragma once

// The results of runs with different parameters, as one result.

#include "fieldline/base/expression.hpp"
#include "fieldline/case/case.hpp"
#include "fieldline/case/result.hpp"

namespace fieldline {

/// "gap = 0.1, width = 2", of these names.
[[nodiscard]] std::string label_of(const NamedNumbers& parameters, std::span<const std::string> names);

/// Those that not all runs have begin with the parameters that tell which do.
[[nodiscard]] Warnings merged_warnings(std::span<const Warnings> of_runs, const ParameterSets& parameters);

/// Adds an entry to `runs`, and rows to the tables. A run that `is_shown` also adds its pictures and its
/// curves.
void add_run(Result run, const NamedNumbers& parameters, std::span<const std::string> swept, bool is_shown,
             Result& whole);

/// After the last of those: the table `runs`, and plots of the answers against each swept parameter.
void compare_runs(Result& whole, std::span<const std::string> swept);

}  // namespace fieldline
