#include "child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <system_error>

namespace fieldline::trace {
namespace {

/// Faults of the tracer itself, and job control.
constexpr std::array own_signals{SIGILL,  SIGTRAP, SIGBUS,  SIGFPE,  SIGSEGV, SIGSYS,
                                 SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};

std::atomic<pid_t> child = 0;
std::atomic<std::time_t> ended_at = 0;

void pass_on(int number, siginfo_t* info, void* /*context*/) {
  // A terminal signals the child itself.
  const bool is_from_terminal = info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  const pid_t process = child;
  if (process > 0 && !is_from_terminal) kill(process, number);
  // What was meant for the child must not cost the trace.
  if (process == 0 && number == SIGINT && std::time(nullptr) > ended_at + 1) std::_Exit(128 + number);
}

}  // namespace

int run_child(const std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  // Signals wait until the child is known.
  sigset_t all, given;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &given);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // were it ignored, the status would be lost
  std::array<int, 2> errors{};
  const pid_t process = pipe2(errors.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (process < 0) throw std::system_error(errno, std::generic_category(), command[0]);
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
    std::signal(SIGCHLD, on_child);
    pthread_sigmask(SIG_SETMASK, &given, nullptr);
    execvp(words[0], words.data());
    std::_Exit(write(errors[1], &errno, sizeof(int)) > 0 ? 0 : 1);
  }
  close(errors[1]);
  if (int error = 0; read(errors[0], &error, sizeof(error)) > 0)
    throw std::system_error(error, std::generic_category(), command[0]);
  close(errors[0]);

  child = process;
  struct sigaction passing {};
  passing.sa_sigaction = pass_on;
  passing.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int number = 1; number <= SIGRTMAX; ++number)
    if (std::ranges::count(own_signals, number) == 0) sigaction(number, &passing, nullptr);
  pthread_sigmask(SIG_SETMASK, &given, nullptr);
  int status = 0;
  waitpid(process, &status, 0);
  ended_at = std::time(nullptr);
  child = 0;
  return status;
}

void end_like(int wait_status) {
  if (WIFEXITED(wait_status)) std::exit(WEXITSTATUS(wait_status));
  const rlimit no_core{};  // it would replace the child's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(wait_status), SIG_DFL);
  std::raise(WTERMSIG(wait_status));
  std::_Exit(128 + WTERMSIG(wait_status));
}

}  // namespace fieldline::trace
