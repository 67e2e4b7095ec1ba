#pragma once

// The error of a job that steps, from companions at coarser levels, and its refinement to the accuracy.

#include "fieldline/run/job.hpp"
#include "run/checkpoints.hpp"

namespace fieldline {

/// The problem's job, within such a study if it steps and its caller does not.
[[nodiscard]] std::unique_ptr<Job> prepare_job(const Case& input, const Problem& problem,
                                               const Device& device, Warnings& warnings);

/// For a caller that steps: marks its checkpoints, and refuses one from another level.
void serialize_stepped(Archive& archive, const Checkpoints& checkpoints);

}  // namespace fieldline
