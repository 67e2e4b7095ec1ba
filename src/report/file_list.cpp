#include "report/file_list.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "fieldline/base/text.hpp"
#include "io/checkpoint_file.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_in_summary(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return {};
  std::ifstream file(path);
  const auto summary = nlohmann::json::parse(file, nullptr, false);
  for (const char* key : {"format", "version", "problem", "peak_host_memory_bytes", "files"})
    if (!summary.contains(key)) return {};
  std::vector<std::string> names{path.filename()};
  for (const auto& name : summary["files"])
    if (name.is_string()) names.push_back(name);
  return names;
}

/// For a file without a stamp. The summary is written last, and a copy of the folder takes a moment.
bool is_newer_than_summary(const fs::path& file) {
  std::error_code missing;
  const auto end = fs::last_write_time(file.parent_path() / summary_name, missing);
  return !missing && fs::last_write_time(file) > end + std::chrono::seconds(2);
}

}  // namespace

std::string safe_stem(std::string_view text) {
  std::string stem = composed(valid_utf8(text));
  const auto is_unsafe = [](unsigned char byte) {
    return byte < 128 && std::isalnum(byte) == 0 && byte != '_' && byte != '-';
  };
  std::ranges::replace_if(stem, is_unsafe, '_');
  return std::string(shortened(stem, 100));
}

std::string stamp_of(const fs::path& file) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(file, missing);
  if (missing) return {};
  // Fields are large, and nobody edits their binary numbers in place.
  const bool is_field = file.extension() == ".vti" || file.extension() == ".vtu";
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> block(std::min<std::uintmax_t>(size, 1 << 20));
  std::uint32_t checksum = 0;
  do {
    stream.read(block.data(), std::ssize(block));
    checksum = checksum_of(std::as_bytes(std::span(block).first(stream.gcount())), checksum);
  } while (stream.gcount() > 0 && !is_field);
  return fmt::format("{} {:08x}", size, checksum);
}

void append_to_list(const fs::path& folder, const std::string& name, const std::string& stamp) {
  std::ofstream(folder / unfinished_list, std::ios::app)
      << name << (stamp.empty() ? "" : "\t") << stamp << '\n';
}

std::map<std::string, ListedFile> listed_files(const fs::path& folder, std::string_view list) {
  std::map<std::string, ListedFile> files;
  std::ifstream lines(folder / list);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t tab = line.find('\t');
    files[line.substr(0, tab)].stamp = tab == std::string::npos ? "" : line.substr(tab + 1);
  }
  if (!lines.is_open())
    for (const std::string& name :
         files_in_summary(folder / (list == finished_list ? summary_name : "summary-partial.json")))
      files[name] = {};
  std::erase_if(files, [&](const auto& entry) {
    std::error_code ignored;
    return fs::path(entry.first).filename() != entry.first ||
           !fs::is_regular_file(fs::symlink_status(folder / entry.first, ignored));
  });
  for (auto& [name, file] : files)
    file.is_edited = file.stamp.empty() ? list == finished_list && is_newer_than_summary(folder / name)
                                        : file.stamp != stamp_of(folder / name);
  // Where most are newer, they were copied later than the summary.
  const auto seems_edited = [](const auto& entry) {
    return entry.second.stamp.empty() && entry.second.is_edited;
  };
  if (2 * std::ranges::count_if(files, seems_edited) > std::ssize(files))
    for (auto& [name, file] : files) file.is_edited = false;
  return files;
}

}  // namespace fieldline
