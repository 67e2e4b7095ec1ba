#include "cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace fieldline::cli {
namespace {

std::atomic<bool> is_patient = false;
std::atomic<int> noted = 0;
std::atomic<std::time_t> noted_at = 0;

void on_signal(int number) {
  // A shell and a launcher may both pass on one signal.
  const bool is_insistent = number == SIGINT && noted != 0 && std::time(nullptr) > noted_at + 1;
  if (!is_patient || is_insistent) _exit(128 + number);
  if (noted == 0) noted_at = std::time(nullptr), noted = number;
}

}  // namespace

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) std::signal(number, on_signal);
  std::signal(SIGXFSZ, SIG_IGN);  // a file past its limit is then an error like a full disk
}

PatientSignals::PatientSignals() { is_patient = true; }
PatientSignals::~PatientSignals() { is_patient = false; }

int noted_signal() { return noted; }

}  // namespace fieldline::cli
