#pragma once

namespace fieldline::cli {

/// From now on SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2 and SIGXCPU end the process with 128 plus their
/// number.
void handle_signals();
/// A pipe that closes, as to `head`, no longer ends it.
void outlive_readers();
/// In place of that, for a process that starts another: gives it back the signal mask that it was started
/// with, and the cores, of which OpenMP may have bound it to one.
void undo_start();

/// While it lives they are only noted, for the run to stop at its next pause. A second SIGINT ends the
/// process.
class PatientSignals {
 public:
  PatientSignals();
  PatientSignals(const PatientSignals&) = delete;
  PatientSignals& operator=(const PatientSignals&) = delete;
  ~PatientSignals();
};

/// The number of the one that was noted, or 0.
[[nodiscard]] int noted_signal();

}  // namespace fieldline::cli
