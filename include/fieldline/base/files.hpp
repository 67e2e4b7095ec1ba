#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace fieldline {

/// The bytes of a file. Throws InputError with the system's reason.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// Writes beside `path` and renames, so that the file appears whole or not at all, also when two
/// processes write it at once. Throws RunError with the system's reason.
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// The same for a file that is too large to hold in memory.
void stream_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// A file compiled into the program by `fieldline_embed` in CMake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace fieldline
