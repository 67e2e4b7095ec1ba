#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace fieldline {

[[nodiscard]] std::string_view version();

/// Threads used by the CPU back end and by all work on the host.
[[nodiscard]] int thread_count();
void set_thread_count(int count);

/// Bytes this process can still take without swapping, within the limits of its container and `ulimit -v`.
[[nodiscard]] std::size_t available_host_memory();
/// The most bytes this process has held in memory so far.
[[nodiscard]] std::size_t peak_host_memory();
[[nodiscard]] std::string processor_name();

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  /// The seconds so far; the watch starts again.
  double lap() {
    const double elapsed = seconds();
    start_ = Clock::now();
    return elapsed;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Keeps a chore that comes again and again to a fiftieth of the time.
class Pacer {
 public:
  [[nodiscard]] bool is_due() const { return since_.seconds() >= 50 * last_seconds_; }
  template <class Chore>
  void time(Chore&& chore) {
    since_.lap();
    chore();
    last_seconds_ = since_.lap();
  }

 private:
  Stopwatch since_;
  double last_seconds_ = 0;
};

}  // namespace fieldline
