#pragma once

// Files compiled into the library; CMakeLists.txt lists them.

#include <algorithm>
#include <span>

#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"

namespace fieldline {

[[nodiscard]] std::span<const EmbeddedFile> kernel_files();
[[nodiscard]] std::span<const EmbeddedFile> example_files();
[[nodiscard]] std::span<const EmbeddedFile> unit_database_files();

/// `name` is a path below src/.
[[nodiscard]] inline EmbeddedFile kernel_file(std::string_view name) {
  const auto files = kernel_files();
  const auto found =
      std::find_if(files.begin(), files.end(), [&](const auto& file) { return file.name == name; });
  if (found == files.end()) throw Error("{} is not embedded in this build", name);
  return *found;
}

}  // namespace fieldline
