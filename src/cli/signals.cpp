#include "cli/signals.hpp"

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "fieldline/base/host.hpp"

namespace fieldline::cli {
namespace {

std::atomic<bool> is_patient = false;
std::atomic<int> noted = 0;
sigset_t signals, given_mask;
cpu_set_t given_cores;

void block_signals() {
  sched_getaffinity(0, sizeof(given_cores), &given_cores);
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) sigaddset(&signals, number);
  struct sigaction on_hangup {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // as under nohup
  pthread_sigmask(SIG_BLOCK, &signals, &given_mask);
}

/// Runs before the libraries are initialised, so that the threads which they start leave the signals alone.
[[gnu::section(".preinit_array"), gnu::used]] void (*const at_start)() = block_signals;

void listen() {
  Stopwatch since_noted;
  for (int number = 0; sigwait(&signals, &number) == 0;) {
    // A shell and a launcher may both pass on one signal.
    const bool is_insistent = number == SIGINT && noted != 0 && since_noted.seconds() > 1;
    if (!is_patient || is_insistent) _exit(128 + number);
    if (noted == 0) {
      noted = number;
      since_noted.lap();
    }
  }
}

}  // namespace

// A thread waits for them, as the compilers of OpenCL drivers would replace a handler with their own.
void handle_signals() {
  std::signal(SIGXFSZ, SIG_IGN);  // a file past its limit is then an error like a full disk
  std::thread(listen).detach();
}

void outlive_readers() { std::signal(SIGPIPE, SIG_IGN); }

void undo_start() {
  pthread_sigmask(SIG_SETMASK, &given_mask, nullptr);
  sched_setaffinity(0, sizeof(given_cores), &given_cores);
}

PatientSignals::PatientSignals() { is_patient = true; }
PatientSignals::~PatientSignals() { is_patient = false; }

int noted_signal() { return noted; }

}  // namespace fieldline::cli
