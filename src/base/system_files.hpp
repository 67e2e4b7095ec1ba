#pragma once

// What /proc and /sys say.

#include <filesystem>
#include <optional>
#include <string>

namespace fieldline::detail {

/// The rest of the first line that starts with `label`.
[[nodiscard]] std::string system_field(const std::filesystem::path& file, std::string_view label);
/// Its first word.
[[nodiscard]] std::optional<double> system_number(const std::filesystem::path& file,
                                                  std::string_view label = {});

/// What this process's control groups, of version 1 or 2, and those above them leave it. Infinite without a
/// limit.
struct ControlGroupLimits {
  explicit ControlGroupLimits(const std::filesystem::path& root = "/");

  double free_bytes, cores;
};

}  // namespace fieldline::detail
