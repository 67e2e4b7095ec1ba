// A thread that spins at a barrier, while the one that it waits for has lost its core, wastes a whole time
// slice. GNU OpenMP fixes its policy when it loads, but stops spinning whenever it has more threads than the
// machine has cores. So a monitor thread gives it idle threads for as long as the machine is busy.

#include "device/cpu/spin_guard.hpp"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "fieldline/base/host.hpp"

namespace fieldline::detail {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds glance(10), shortest_rest(100), longest_rest(2000);
/// In a glance. The monitor itself causes one.
constexpr long most_preemptions = 2;
constexpr int most_idle_threads = 128;

std::atomic<int> guard_handles = 0, guarded_threads = 1;
std::atomic<pid_t> monitored_process = 0;

long preemptions() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nivcsw;
}

/// That all threads have spent ready to run, but without a core.
std::chrono::nanoseconds waiting_time() {
  std::int64_t sum = 0;
  std::error_code ignored;
  for (const std::filesystem::path& thread : std::filesystem::directory_iterator("/proc/self/task", ignored))
    if (std::int64_t running = 0, waiting = 0; std::ifstream(thread / "schedstat") >> running >> waiting)
      sum += waiting;
  return std::chrono::nanoseconds(sum);
}

/// Daemons take a core often, but for a moment.
bool lacks_a_core() {
  const auto before = waiting_time();
  std::this_thread::sleep_for(2 * glance);
  return waiting_time() - before > glance;
}

/// The idle threads belong to the one that starts them, and end with it.
void stop_spinning_for(milliseconds time) {
  std::thread([time] {
    std::atomic<int> arrived = 0;
#pragma omp parallel num_threads(std::max(1, omp_get_num_procs() - guarded_threads + 2))
    ++arrived;
    std::this_thread::sleep_for(time);
  }).join();
}

void monitor_competitors() {
  for (milliseconds rest = shortest_rest;;) {
    guard_handles.wait(0);
    const long before = preemptions();
    const std::clock_t worked = std::clock();
    std::this_thread::sleep_for(glance);
    if (preemptions() - before > most_preemptions && lacks_a_core()) {
      stop_spinning_for(rest);
      rest = std::min(2 * rest, longest_rest);
    } else {
      rest = std::max(rest * 9 / 10, shortest_rest);
      if (std::clock() - worked < CLOCKS_PER_SEC / 2000) std::this_thread::sleep_for(shortest_rest);  // idle
    }
  }
}

}  // namespace

std::shared_ptr<void> guard_against_spinning() {
  if (thread_count() == 1 || std::getenv("OMP_WAIT_POLICY") != nullptr ||
      std::getenv("GOMP_SPINCOUNT") != nullptr)
    return nullptr;
  // OpenMP ends a process that cannot start a thread. And one with few of many cores seldom has to share
  // them.
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  if (address_space.rlim_cur != RLIM_INFINITY || omp_get_num_procs() - thread_count() > most_idle_threads)
    return nullptr;
  guarded_threads = thread_count();
  ++guard_handles;
  guard_handles.notify_one();
  if (monitored_process.exchange(getpid()) != getpid()) std::thread(monitor_competitors).detach();
  return {nullptr, [](void*) { --guard_handles; }};
}

}  // namespace fieldline::detail
