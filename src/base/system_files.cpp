#include "base/system_files.hpp"

#include <cmath>
#include <fstream>

#include "fieldline/base/text.hpp"

namespace fieldline::detail {

std::string system_field(const std::filesystem::path& file, std::string_view label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with(label)) return std::string(trim(std::string_view(line).substr(label.size())));
  return {};
}

std::optional<double> system_number(const std::filesystem::path& file, std::string_view label) {
  return parse_number(split(system_field(file, label), ' ').front());
}

ControlGroupLimits::ControlGroupLimits(const std::filesystem::path& root)
    : free_bytes(INFINITY), cores(INFINITY) {
  const auto obey = [&](const std::filesystem::path& group) {
    // The page cache does not count, as it gives way.
    for (const auto& [limit, used] :
         {std::pair{"memory.max", "anon "}, {"memory.limit_in_bytes", "total_rss "}})
      if (const auto bytes = system_number(group / limit))
        free_bytes = std::min(free_bytes, *bytes - system_number(group / "memory.stat", used).value_or(0));
    const std::string both = system_field(group / "cpu.max", "");
    const auto quota = system_number(group / (both.empty() ? "cpu.cfs_quota_us" : "cpu.max")),
               period = both.empty() ? system_number(group / "cpu.cfs_period_us")
                                     : parse_number(split(both, ' ').back());
    if (quota && period && *quota > 0) cores = std::min(cores, *quota / *period);
  };
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {  // such as 4:cpu,cpuacct:/a/b, or 0::/a/b
    const std::size_t first = line.find(':'), second = line.find(":/");
    if (second == std::string::npos || second == first) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && controllers != "memory" &&
        std::ranges::count(split(controllers, ','), "cpu") == 0)
      continue;
    // A container has its own group at the top.
    for (std::filesystem::path group = line.substr(second + 2);; group = group.parent_path()) {
      obey(root / "sys/fs/cgroup" / controllers / group);
      if (!group.has_relative_path()) break;
    }
  }
}

}  // namespace fieldline::detail
