#include "device/launch_sequence.hpp"

#include <cstring>
#include <map>

namespace fieldline::detail {

void LaunchSequence::add(void* function, const Grid& grid, std::span<const Parameter> parameters,
                         std::span<const void* const> arguments) {
  launches_.push_back({function, grid, values_.size(), parameters.size()});
  signature_.push_back(reinterpret_cast<std::uintptr_t>(function));
  for (const auto& sizes : {grid.groups, grid.group_size})
    signature_.insert(signature_.end(), sizes.begin(), sizes.end());
  for (std::size_t n = 0; n < parameters.size(); ++n) {
    std::memcpy(&values_.emplace_back(), arguments[n], parameters[n].argument_bytes());
    are_buffers_.push_back(parameters[n].is_buffer ? 1 : 0);
    if (parameters[n].is_buffer) signature_.push_back(values_.back());
  }
}

void LaunchSequence::clear() {
  launches_.clear();
  values_.clear();
  are_buffers_.clear();
  signature_.clear();
}

std::vector<std::vector<int>> LaunchSequence::predecessors() const {
  std::vector<std::vector<int>> all(launches_.size());
  std::map<std::uint64_t, int> last_users;
  for (int launch = 0; launch < count_of(launches_); ++launch) {
    for (std::size_t n = launches_[launch].first_value; const std::uint64_t value : values_of(launch)) {
      if (are_buffers_[n++] == 0 || value == 0) continue;
      const int last = std::exchange(last_users.try_emplace(value, launch).first->second, launch);
      if (last != launch) all[launch].push_back(last);
    }
    sort_unique(all[launch]);
  }
  return all;
}

}  // namespace fieldline::detail
