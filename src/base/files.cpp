#include "fieldline/base/files.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

std::filesystem::path find_file(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(path, ignored)) return path;
  fs::path found;
  bool has_other_case = false;
  for (const fs::path& part : path) {
    const std::string name = part.string();
    // In double quotes, TOML makes a tab of \t.
    if (std::ranges::any_of(name, [](unsigned char letter) { return letter == '\\' || letter < ' '; }) ||
        (name.size() == 2 && name[1] == ':'))
      throw InputError(
          "{}: cannot read the file, as this is a Windows path; write it with / and without a drive letter",
          path.string());
    fs::path best = part;
    if (!fs::exists(found / part, ignored))
      for (const fs::path& other : fs::directory_iterator(found.empty() ? "." : found, ignored))
        if (!(best != part && is_same_name(best.string(), name)) &&
            case_folded(other.filename().string()) == case_folded(name))
          best = other.filename();
    has_other_case = has_other_case || !is_same_name(best.string(), name);
    found /= best;
  }
  if (has_other_case &&
      (fs::exists(found, ignored) || found.filename().string().find_first_of("*?") != std::string::npos))
    throw InputError("{}: cannot read the file, as upper and lower case count here; write {}", path.string(),
                     found.string());
  return has_other_case ? path : found;
}

std::string read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw InputError("{}: this is a folder; name a file", path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError("{}: cannot read the file: {}; check the path", path.string(), std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::filesystem::path cache_folder(std::string_view name) {
  const std::filesystem::path own = std::filesystem::path("fieldline") / name;
  for (const auto& [variable, below] : {std::pair{"FIELDLINE_CACHE_DIR", std::filesystem::path()},
                                        {"XDG_CACHE_HOME", own},
                                        {"HOME", ".cache" / own}})
    if (const char* const value = std::getenv(variable); value != nullptr && *value != 0)
      return value / below;
  return {};
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  stream_file(path, [&](std::ostream& file) { file << bytes; });
}

void stream_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  std::filesystem::path partial = path;
  partial += fmt::format(".{:08x}.part", std::random_device()());
  std::ofstream file(partial, std::ios::binary);
  std::error_code ignored;
  try {
    write(file);
  } catch (...) {
    std::filesystem::remove(partial, ignored);
    throw;
  }
  file.close();
  std::error_code error(file ? 0 : errno, std::generic_category());
  if (file) std::filesystem::rename(partial, path, error);
  if (file && !error) return;
  std::filesystem::remove(partial, ignored);
  throw WriteError(
      "{}: cannot write the file: {}{}", path.string(), error.message(),
      error == std::errc::file_too_large ? " for the limit on the size of a file (`ulimit -f`)" : "");
}

}  // namespace fieldline
