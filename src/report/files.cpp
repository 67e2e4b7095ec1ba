// summary.json and the files beside it.

#include <cstring>
#include <fstream>
#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/report/report.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

constexpr int summary_format = 1;
constexpr const char* summary_name = "summary.json";

// Each lists the files that a run made, one a line. The first is renamed to the second when all are there.
constexpr const char *unfinished_list = ".fieldline-unfinished", *finished_list = ".fieldline-files";

/// Those that still exist, and the list itself last.
std::vector<std::string> listed_files(const fs::path& folder, const char* list) {
  std::vector<std::string> names;
  std::ifstream file(folder / list);
  std::error_code ignored;
  for (std::string name; std::getline(file, name);)
    if (fs::path(name).filename() == name && fs::is_regular_file(folder / name, ignored))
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

void move_to_previous(const fs::path& folder, const fs::path& case_file) {
  const std::vector<std::string> names = listed_files(folder, finished_list);
  if (names.empty()) return;
  const fs::path previous = folder / "previous";
  remove_listed(previous, finished_list);
  fs::create_directory(previous);
  for (const std::string& name : names) {
    std::error_code ignored;
    const bool is_the_case = fs::equivalent(folder / name, case_file, ignored);
    fs::rename(folder / name, previous / name);
    if (!is_the_case) continue;
    write_file(folder / unfinished_list, name + '\n');
    fs::copy_file(previous / name, folder / name);
  }
}

/// Writes the files of one run, and removes them again unless it is finished.
class Writer {
 public:
  explicit Writer(fs::path folder) : folder_(std::move(folder)) { remove_listed(folder_, unfinished_list); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { remove_listed(folder_, unfinished_list); }

  /// The stem may hold users' text. Returns the name, which avoids every file that is there: those are the
  /// user's.
  std::string add(std::string stem, std::string_view extension, std::string_view content) {
    const auto is_unsafe = [](unsigned char letter) {
      return std::isalnum(letter) == 0 && letter != '_' && letter != '-';
    };
    std::ranges::replace_if(stem, is_unsafe, '_');
    stem = stem.substr(0, 100);
    const std::string name = free_name(folder_, stem, extension);
    if (!name.starts_with(stem + '.'))
      warnings.push_back(
          fmt::format("The name {}.{} is taken, so this run wrote {}.", stem, extension, name));
    write(name, content);
    return names.emplace_back(name);
  }

  void finish(std::string_view summary) {
    write(summary_name, summary);
    fs::rename(folder_ / unfinished_list, folder_ / finished_list);
  }

  std::vector<std::string> names;
  Warnings warnings;

 private:
  void write(const std::string& name, std::string_view content) {
    std::ofstream list(folder_ / unfinished_list, std::ios::app);
    if (!(list << name << std::endl))
      throw RunError("{}: cannot write the file: {}", (folder_ / name).string(), std::strerror(errno));
    write_file(folder_ / name, content);
  }

  fs::path folder_;
};

}  // namespace

Json make_summary(const Result& result, const RunRecord& record) {
  Json summary{{"format", summary_format},
               {"version", version()},
               {"problem", result.problem},
               {"precision", name_of(result.precision)},
               {"device",
                {{"backend", record.device.backend},
                 {"name", record.device.name},
                 {"threads", thread_count()},
                 {"ranks", 1}}},
               {"method", result.method},
               {"size", {{"elements", result.elements}, {"unknowns", result.unknowns}}},
               {"steps", result.steps},
               {"resumed_from_step", 0},
               {"seconds", {{"setup", record.setup_seconds}, {"solve", record.solve_seconds}}},
               {"peak_host_memory_bytes", peak_host_memory()},
               {"warnings", result.warnings},
               {"missed", record.missed},
               {"results", result.results}};
  return summary;
}

Warnings set_aside_results(const fs::path& folder, const fs::path& case_file) {
  try {
    move_to_previous(folder, case_file);
    if (std::error_code ignored; !fs::exists(folder / summary_name, ignored)) return {};
    const std::string name = free_name(folder, "summary-kept", "json");
    fs::rename(folder / summary_name, folder / name);
    return {fmt::format("{} is not from a finished run in this folder, and is now called {}.",
                        (folder / summary_name).string(), name)};
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: cannot move the earlier results aside: {}; choose another folder with --out",
                     folder.string(), error.code().message());
  }
}

Warnings write_results(const Result& result, const RunRecord& record, const fs::path& folder) {
  const Stopwatch watch;
  Writer writer(folder);
  writer.add("resolved", "toml", record.resolved_case);
  for (const Table& table : result.tables) writer.add(table.name, "csv", format_csv(table));
  std::map<std::string, std::vector<SeriesEntry>> series;
  for (const Field& field : result.fields) {
    const std::string stem =
        field.step ? fmt::format("{}_{:04}", field.name, series[field.name].size()) : field.name;
    const std::string name = writer.add(stem, "vtu", format_vtu(field.piece));
    if (field.step) series[field.name].push_back({*field.step, name});
  }
  for (const auto& [name, entries] : series) writer.add(name, "pvd", format_pvd(entries));

  Json summary = make_summary(result, record);
  summary["seconds"]["output"] = watch.seconds();
  summary["files"] = writer.names;
  for (const std::string& warning : writer.warnings) summary["warnings"].push_back(warning);
  writer.finish(summary.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
  return writer.warnings;
}

}  // namespace fieldline
