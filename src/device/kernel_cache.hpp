#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fieldline::detail {

/// Compiled kernels on disk. An entry holds its whole key and a checksum, and appears by a rename, so a
/// damaged, foreign or half-written one is a miss. A folder that cannot be written only costs time.
class KernelCache {
 public:
  /// In the `cache_folder` of the kernels.
  KernelCache();
  explicit KernelCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// `key` names everything the binary depends on: source, options, device and compiler version.
  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace fieldline::detail
