#pragma once

#include "fieldline/run/job.hpp"

namespace fieldline {

/// One run of `problem` for each set of parameters. It checks them all first.
[[nodiscard]] std::unique_ptr<Job> prepare_parameter_study(const Case& input, ParameterSets parameters,
                                                           const Problem& problem, const Device& device,
                                                           Warnings& warnings);

}  // namespace fieldline
