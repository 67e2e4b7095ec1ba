#pragma once

#include <fmt/format.h>

#include "embedded.hpp"

namespace fieldline {

/// The embedded files with these names between `prefix` and ".h", in this order, for a Program.
[[nodiscard]] inline std::vector<EmbeddedFile> kernel_files_in(
    std::string_view prefix, std::initializer_list<std::string_view> names) {
  std::vector<EmbeddedFile> files;
  for (const std::string_view name : names) files.push_back(kernel_file(fmt::format("{}{}.h", prefix, name)));
  return files;
}

}  // namespace fieldline
