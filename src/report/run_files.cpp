#include "report/run_files.hpp"

#include <cstring>
#include <fstream>
#include <set>

#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"
#include "fieldline/io/checkpoint_file.hpp"
#include "fieldline/report/report.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";

// Each lists the files that a run made, one a line. The first is renamed to the second when all are there.
constexpr const char *unfinished_list = ".fieldline-unfinished", *finished_list = ".fieldline-files";

/// Those that still exist, and the list itself last.
std::vector<std::string> listed_files(const fs::path& folder, const char* list) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  std::ifstream file(folder / list);
  std::error_code ignored;
  for (std::string name; std::getline(file, name);)
    if (fs::path(name).filename() == name && fs::is_regular_file(folder / name, ignored) &&
        seen.insert(name).second)
      names.push_back(name);
  if (file.is_open()) names.emplace_back(list);
  return names;
}

void remove_listed(const fs::path& folder, const char* list) {
  std::error_code ignored;
  for (const std::string& name : listed_files(folder, list)) fs::remove(folder / name, ignored);
}

std::string free_name(const fs::path& folder, std::string_view stem, std::string_view extension) {
  std::string name = fmt::format("{}.{}", stem, extension);
  for (int copy = 2; fs::exists(folder / name); ++copy) name = fmt::format("{}-{}.{}", stem, copy, extension);
  return name;
}

void append_to_list(const fs::path& folder, const std::string& name) {
  std::ofstream file(folder / unfinished_list, std::ios::app);
  if (!(file << name << std::endl))
    throw RunError("{}: cannot write the file: {}", (folder / name).string(), std::strerror(errno));
}

/// The listed files replace those in `aside`. Those in `staying` are in both folders afterwards, and with
/// them the checkpoint stays.
void move_aside(const fs::path& folder, const char* list, const fs::path& aside, const fs::path& case_file,
                const std::set<std::string>* staying = nullptr) {
  std::vector<std::string> names = listed_files(folder, list);
  if (names.empty() && list == finished_list) return;
  for (const char* old : {finished_list, unfinished_list}) remove_listed(aside, old);
  for (const std::string& name : checkpoint_files(aside)) fs::remove(aside / name);
  fs::create_directory(aside);
  if (staying == nullptr) std::ranges::copy(checkpoint_files(folder), std::inserter(names, names.begin()));
  std::string case_name;
  for (const std::string& name : names) {
    std::error_code ignored;
    if (fs::equivalent(folder / name, case_file, ignored)) case_name = name;
    if (staying != nullptr && staying->contains(name))
      fs::create_hard_link(folder / name, aside / name, ignored);
    else
      fs::rename(folder / name, aside / name);
  }
  if (case_name.empty()) return;
  append_to_list(folder, case_name);
  fs::copy_file(aside / case_name, folder / case_name);
}

template <class Work>
Warnings setting_aside(const fs::path& folder, Work work) {
  try {
    return work();
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: cannot move the earlier results aside: {}; choose another folder with --out",
                     folder.string(), error.code().message());
  }
}

}  // namespace

Warnings set_aside_results(const fs::path& folder, const fs::path& case_file) {
  return setting_aside(folder, [&]() -> Warnings {
    move_aside(folder, finished_list, folder / "previous", case_file);
    if (std::error_code ignored; !fs::exists(folder / summary_name, ignored)) return {};
    const std::string name = free_name(folder, "summary-kept", "json");
    fs::rename(folder / summary_name, folder / name);
    return {fmt::format("{} is not from a finished run in this folder, and is now called {}.",
                        (folder / summary_name).string(), name)};
  });
}

Warnings set_aside_stopped_run(const fs::path& folder, const fs::path& case_file) {
  return setting_aside(folder, [&]() -> Warnings {
    if (!fs::exists(folder / checkpoint_name)) return {};
    fs::path aside = folder / "stopped";
    for (int copy = 2; fs::exists(aside); ++copy) aside = folder / fmt::format("stopped-{}", copy);
    move_aside(folder, unfinished_list, aside, case_file);
    return {
        fmt::format("This run starts afresh. The unfinished one before it is now in {0}, and --out {0} "
                    "--resume carries it on. Delete that folder if you do not need it.",
                    aside.string())};
  });
}

std::string RunFiles::reserve(std::string stem, std::string_view extension) {
  const auto is_unsafe = [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '_' && letter != '-';
  };
  std::ranges::replace_if(stem, is_unsafe, '_');
  stem = stem.substr(0, 100);
  if (!std::exchange(has_started_, true)) remove_all();
  const std::string name = free_name(folder, stem, extension);
  const std::string warning =
      fmt::format("The name {}.{} is taken, so this run wrote {}.", stem, extension, name);
  if (!name.starts_with(stem + '.') && std::ranges::count(warnings, warning) == 0)
    warnings.push_back(warning);
  append_to_list(folder, name);
  return names.emplace_back(name);
}

std::string RunFiles::add(std::string stem, std::string_view extension, const Content& content) {
  std::string name = reserve(std::move(stem), extension);
  stream_file(folder / name, content);
  return name;
}

std::string RunFiles::add(std::string stem, std::string_view extension, std::string_view text) {
  return add(std::move(stem), extension, [&](std::ostream& file) { file << text; });
}

void RunFiles::remove(const std::string& name) {
  fs::remove(folder / name);
  std::erase(names, name);
}

std::optional<std::string> RunFiles::listed_case() const {
  for (const std::string& name : listed_files(folder, unfinished_list))
    if (std::error_code ignored; fs::equivalent(folder / name, case_file, ignored)) return name;
  return std::nullopt;
}

void RunFiles::remove_all() {
  std::set<std::string> kept(lasting.begin(), lasting.end()), listed;
  std::ifstream file(folder / unfinished_list);
  for (std::string name; std::getline(file, name);) listed.insert(name);
  std::error_code ignored;
  // A run that was killed leaves NAME.TOKEN.part.
  for (const fs::path& path : fs::directory_iterator(folder, ignored))
    if (path.extension() == ".part" && listed.contains(path.stem().stem())) fs::remove(path, ignored);
  if (const auto name = listed_case()) kept.insert(*name);
  if (!kept.empty()) kept.insert(unfinished_list);
  for (const std::string& name : listed_files(folder, unfinished_list))
    if (!kept.contains(name)) fs::remove(folder / name, ignored);
}

void RunFiles::resume() {
  has_started_ = true;
  names = lasting;
  remove_all();
  for (const std::string& name : names) append_to_list(folder, name);
  const std::set<std::string> staying(names.begin(), names.end());
  (void)setting_aside(folder, [&] {
    return move_aside(folder, finished_list, folder / "previous", case_file, &staying), Warnings();
  });
}

void RunFiles::finish(std::string_view summary) {
  append_to_list(folder, summary_name);
  write_file(folder / summary_name, summary);
  fs::rename(folder / unfinished_list, folder / finished_list);
}

}  // namespace fieldline
