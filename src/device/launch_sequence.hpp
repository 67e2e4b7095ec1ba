#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fieldline/base/lists.hpp"
#include "fieldline/device/program.hpp"

namespace fieldline::detail {

/// Launches that have been put off, with copies of their arguments.
class LaunchSequence {
 public:
  struct Launch {
    void* function;
    Grid grid;
    std::size_t first_value, value_count;
  };

  void add(void* function, const Grid& grid, std::span<const Parameter> parameters,
           std::span<const void* const> arguments);
  void clear();

  [[nodiscard]] const std::vector<Launch>& launches() const { return launches_; }
  [[nodiscard]] std::span<const std::uint64_t> values_of(int launch) const {
    return std::span(values_).subspan(launches_[launch].first_value, launches_[launch].value_count);
  }
  /// The kernels, grids and buffers. Sequences with the same differ only in numbers.
  [[nodiscard]] const std::vector<std::uint64_t>& signature() const { return signature_; }
  /// For each launch, the last ones before it that took one of its buffers.
  [[nodiscard]] std::vector<std::vector<int>> predecessors() const;

 private:
  std::vector<Launch> launches_;
  std::vector<std::uint64_t> values_, signature_;
  std::vector<std::uint8_t> are_buffers_;  ///< of those values
};

}  // namespace fieldline::detail
