#pragma once

// The hidden lists that tell the files of a run from those that the user made or edited.

#include <filesystem>
#include <map>
#include <string>

namespace fieldline {

inline constexpr const char* summary_name = "summary.json";
/// A run appends to the first, and renames it to the second when it ends.
inline constexpr const char *unfinished_list = ".fieldline-unfinished", *finished_list = ".fieldline-files";

/// For the name of a file. Letters of any script stay.
[[nodiscard]] std::string safe_stem(std::string_view text);

/// The size and a checksum, which an edit changes. Empty where there is no such file.
[[nodiscard]] std::string stamp_of(const std::filesystem::path& file);

/// A line is a name, and once the file is whole a tab and its stamp. The last line of a name counts. Where
/// the disk takes no more, the file stays unlisted, which makes it the user's.
void append_to_list(const std::filesystem::path& folder, const std::string& name, const std::string& stamp);

struct ListedFile {
  std::string stamp;
  bool is_edited = false;
};

/// Those that still exist, by name. A run that has lost its list is known by its summary.
[[nodiscard]] std::map<std::string, ListedFile> listed_files(const std::filesystem::path& folder,
                                                             std::string_view list);

}  // namespace fieldline
