#include "fieldline/base/host.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The rest of the first line of a /proc or /sys file that starts with `label`.
std::string field(const std::filesystem::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(label)) return std::string(trim(std::string_view(line).substr(label.size())));
  return {};
}

std::optional<double> number(const std::filesystem::path& path, std::string_view label = {}) {
  return parse_number(split(field(path, label), ' ').front());
}

/// Room left under the limits of this process's control group (version 2) and of those above it.
double control_group_room() {
  double room = unlimited;
  for (std::filesystem::path group = field("/proc/self/cgroup", "0::/");; group = group.parent_path()) {
    const std::filesystem::path folder = "/sys/fs/cgroup" / group;
    room = std::min(room, number(folder / "memory.max").value_or(unlimited) -
                              number(folder / "memory.stat", "anon ").value_or(0));
    if (group.empty()) return room;
  }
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
  const double mapped = 1024 * number("/proc/self/status", "VmSize:").value_or(0);
  const double room = std::min({1024 * number("/proc/meminfo", "MemAvailable:").value_or(1e15),
                                control_group_room(), static_cast<double>(address_space.rlim_cur) - mapped});
  return static_cast<std::size_t>(std::max(room, 0.0));
}

std::size_t peak_host_memory() {
  return static_cast<std::size_t>(1024 * number("/proc/self/status", "VmHWM:").value_or(0));
}

std::string processor_name() {
  const std::string line = field("/proc/cpuinfo", "model name");
  return line.empty() ? "CPU" : std::string(trim(std::string_view(line).substr(1)));
}

}  // namespace fieldline
