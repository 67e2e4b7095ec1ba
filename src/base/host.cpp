#include "fieldline/base/host.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "base/system_files.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

using detail::system_number;

/// OpenMP counts the cores that the process may run on, but not the fraction of their time that it may take.
[[gnu::constructor]] void obey_cpu_quota() {
  const double cores = std::max(1.0, std::floor(detail::ControlGroupLimits().cores));
  if (std::getenv("OMP_NUM_THREADS") == nullptr && cores < omp_get_max_threads())
    omp_set_num_threads(static_cast<int>(cores));
}

}  // namespace

std::string_view version() { return FIELDLINE_VERSION; }

int thread_count() { return omp_get_max_threads(); }

void set_thread_count(int count) {
  if (count < 1 || count > 4096) throw InputError("the thread count must be from 1 to 4096, not {}", count);
  omp_set_num_threads(count);
}

std::size_t available_host_memory() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const double mapped = 1024 * system_number("/proc/self/status", "VmSize:").value_or(0);
  const double available = std::min({1024 * system_number("/proc/meminfo", "MemAvailable:").value_or(1e15),
                                     detail::ControlGroupLimits().free_bytes,
                                     static_cast<double>(address_space.rlim_cur) - mapped});
  return static_cast<std::size_t>(std::max(available, 0.0));
}

std::size_t peak_host_memory() {
  return static_cast<std::size_t>(1024 * system_number("/proc/self/status", "VmHWM:").value_or(0));
}

std::string processor_name() {
  const std::string line = detail::system_field("/proc/cpuinfo", "model name");
  return line.empty() ? "CPU" : std::string(trim(std::string_view(line).substr(1)));
}

}  // namespace fieldline
