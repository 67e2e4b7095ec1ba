#pragma once

// The processes that `mpirun` or `srun` has started.

#include "cli/commands.hpp"
#include "ranks/communicator.hpp"

namespace fieldline::cli {

/// False for all but one of the processes of a launcher, also before they have joined.
[[nodiscard]] bool is_first_launched();

/// One rank where no launcher has started this process. Unless the threads are given, ranks that share cores
/// also share them out. Throws InputError for a launcher that this build cannot work with.
[[nodiscard]] Communicator join_ranks(const Arguments& arguments);

/// After all have done their work. Returns the status that this process should exit with.
[[nodiscard]] int leave_ranks(int status);

/// Waits for a rank that has the same error to print it, which ends this process. Returns where none does.
void let_another_tell();

/// Prints the error, unless another rank has met one first, and ends all ranks with the status. Returns it
/// only where this process is alone.
[[nodiscard]] int fail_ranks(const char* message, int status);

}  // namespace fieldline::cli
