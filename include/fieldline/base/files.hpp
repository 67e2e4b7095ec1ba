#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace fieldline {

/// The path as it is on the disk, where that has the other Unicode normal form. Throws InputError for one
/// that is missing because it is a Windows path, or has a letter in the wrong case. Any other stays as it is.
[[nodiscard]] std::filesystem::path find_file(const std::filesystem::path& path);

/// The bytes of a file. Throws InputError with the system's reason.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// Writes beside `path` and renames, so that the file appears whole or not at all, also when two
/// processes write it at once. Throws WriteError with the system's reason.
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// The same for a file that is too large to hold in memory.
void stream_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// $FIELDLINE_CACHE_DIR, or else `name` in the folder fieldline of $XDG_CACHE_HOME or ~/.cache. Empty without
/// any.
[[nodiscard]] std::filesystem::path cache_folder(std::string_view name);

/// A file compiled into the program by `fieldline_embed` in CMake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace fieldline
