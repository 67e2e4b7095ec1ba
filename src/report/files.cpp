// summary.json and the files beside it.

#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <utility>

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

/// Writes the files of one run, and lists them. A later run removes those of one that did not finish.
class Writer {
 public:
  using Content = std::function<void(std::ostream&)>;

  explicit Writer(fs::path folder) : folder_(std::move(folder)) {}

  /// The stem may hold users' text. Returns the name, which avoids every file that is there: those are the
  /// user's.
  std::string add(std::string stem, std::string_view extension, const Content& content) {
    const auto is_unsafe = [](unsigned char letter) {
      return std::isalnum(letter) == 0 && letter != '_' && letter != '-';
    };
    std::ranges::replace_if(stem, is_unsafe, '_');
    stem = stem.substr(0, 100);
    start();
    const std::string name = free_name(folder_, stem, extension);
    if (!name.starts_with(stem + '.'))
      warnings.push_back(
          fmt::format("The name {}.{} is taken, so this run wrote {}.", stem, extension, name));
    write(name, content);
    return names.emplace_back(name);
  }
  std::string add(std::string stem, std::string_view extension, std::string_view text) {
    return add(std::move(stem), extension, [&](std::ostream& file) { file << text; });
  }

  void remove(const std::string& name) {
    fs::remove(folder_ / name);
    std::erase(names, name);
  }
  void remove_all() { remove_listed(folder_, unfinished_list); }

  void finish(std::string_view summary) {
    write(summary_name, [&](std::ostream& file) { file << summary; });
    fs::rename(folder_ / unfinished_list, folder_ / finished_list);
  }

  std::vector<std::string> names;
  Warnings warnings;

 private:
  void start() {
    if (!std::exchange(has_started_, true)) remove_all();
  }

  void write(const std::string& name, const Content& content) {
    std::ofstream list(folder_ / unfinished_list, std::ios::app);
    if (!(list << name << std::endl))
      throw RunError("{}: cannot write the file: {}", (folder_ / name).string(), std::strerror(errno));
    stream_file(folder_ / name, content);
  }

  fs::path folder_;
  bool has_started_ = false;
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
                 {"threads", record.threads},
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

struct ResultWriter::State {
  struct Series {
    std::vector<SeriesEntry> entries;
    std::string collection;  ///< the name of its .pvd, once there is one
  };

  void add_field(const std::string& name, std::optional<double> step, std::string_view extension,
                 const Writer::Content& content) {
    if (!step) return (void)writer.add(name, extension, content);
    std::vector<SeriesEntry>& entries = series[name].entries;
    entries.push_back({*step, writer.add(fmt::format("{}_{:04}", name, entries.size()), extension, content)});
  }

  void add_piece(const Field& field) {
    add_field(field.name, field.step, "vtu", [&](std::ostream& file) { file << format_vtu(field.piece); });
  }

  void write_collection(const std::string& name) {
    auto& [entries, collection] = series[name];
    if (!collection.empty()) writer.remove(collection);
    collection = writer.add(name, "pvd", format_pvd(entries));
  }

  Writer writer;
  std::map<std::string, Series> series = {};
  double seconds = 0;
};

ResultWriter::ResultWriter(const fs::path& folder) : state_(std::make_unique<State>(State{Writer(folder)})) {}

ResultWriter::~ResultWriter() = default;

double ResultWriter::seconds() const { return state_->seconds; }

void ResultWriter::add(const GridField& field) {
  const Stopwatch watch;
  if (field.step)
    for (auto& entries = state_->series[field.name].entries;
         !entries.empty() && entries.back().step >= *field.step; entries.pop_back())
      state_->writer.remove(entries.back().file);
  state_->add_field(field.name, field.step, "vti", [&](std::ostream& file) { write_vti(file, field.piece); });
  if (field.step) state_->write_collection(field.name);
  state_->seconds += watch.seconds();
}

void ResultWriter::add_field(const Field& field) {
  const Stopwatch watch;
  state_->add_piece(field);
  if (field.step) state_->write_collection(field.name);
  state_->seconds += watch.seconds();
}

Warnings ResultWriter::finish(const Result& result, const RunRecord& record) {
  Writer& writer = state_->writer;
  try {
    for (const GridField& field : result.grids) add(field);
    const Stopwatch watch;
    writer.add("resolved", "toml", record.resolved_case);
    for (const Table& table : result.tables) writer.add(table.name, "csv", format_csv(table));
    for (const Field& field : result.fields) state_->add_piece(field);
    for (const auto& [name, series] : state_->series)
      if (series.collection.empty()) state_->write_collection(name);
    Report report;
    try {
      report = make_report(result, record);
    } catch (const std::exception& error) {  // the numbers are worth more than their pictures
      writer.warnings.push_back(fmt::format("The report could not be made: {}.", error.what()));
    }
    if (!report.page.empty()) writer.add("report", "html", report.page);
    if (!report.picture.empty()) writer.add("report", "png", report.picture);

    Json summary = make_summary(result, record);
    summary["seconds"]["output"] = seconds() + watch.seconds();
    summary["files"] = writer.names;
    for (const std::string& warning : writer.warnings) summary["warnings"].push_back(warning);
    writer.finish(summary.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
    return writer.warnings;
  } catch (...) {
    writer.remove_all();
    throw;
  }
}

Warnings write_results(const Result& result, const RunRecord& record, const fs::path& folder) {
  return ResultWriter(folder).finish(result, record);
}

}  // namespace fieldline
