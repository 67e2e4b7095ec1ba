// summary.json and the files beside it.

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

/// The files that the summary in `folder` lists, itself first; none where there is no summary of ours.
std::vector<std::string> listed_files(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_regular_file(folder / summary_name, ignored)) return {};
  const Json summary = Json::parse(read_file(folder / summary_name), nullptr, false);
  std::vector<std::string> names{summary_name};
  if (!summary.is_object() || !summary.contains("files")) return names;
  for (const Json& name : summary["files"])
    if (name.is_string() && fs::path(name.get<std::string>()).filename() == name.get<std::string>() &&
        fs::is_regular_file(folder / name.get<std::string>(), ignored))
      names.push_back(name);
  return names;
}

/// Writes the files of one run, and removes them again unless it is told that all are there.
class Writer {
 public:
  explicit Writer(fs::path folder) : folder_(std::move(folder)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    std::error_code ignored;
    for (const std::string& name : names) fs::remove(folder_ / name, ignored);
  }

  /// The stem may hold users' text. Returns the name, which avoids every file that is there: those are the
  /// user's.
  std::string add(std::string stem, std::string_view extension, std::string_view content) {
    const auto is_unsafe = [](unsigned char letter) {
      return std::isalnum(letter) == 0 && letter != '_' && letter != '-';
    };
    std::ranges::replace_if(stem, is_unsafe, '_');
    stem = stem.substr(0, 100);
    std::string name = fmt::format("{}.{}", stem, extension);
    for (int copy = 2; fs::exists(folder_ / name); ++copy)
      name = fmt::format("{}-{}.{}", stem, copy, extension);
    write_file(folder_ / name, content);
    return names.emplace_back(name);
  }

  std::vector<std::string> names;

 private:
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

void set_aside_results(const fs::path& folder) {
  const std::vector<std::string> names = listed_files(folder);
  if (names.empty()) return;
  const fs::path previous = folder / "previous";
  try {
    for (const std::string& name : listed_files(previous)) fs::remove(previous / name);
    fs::create_directory(previous);
    for (const std::string& name : names) fs::rename(folder / name, previous / name);
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: cannot move the earlier results aside: {}; choose another folder with --out",
                     folder.string(), error.code().message());
  }
}

void write_results(const Result& result, const RunRecord& record, const fs::path& folder) {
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
  write_file(folder / summary_name, summary.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
  writer.names.clear();
}

}  // namespace fieldline
