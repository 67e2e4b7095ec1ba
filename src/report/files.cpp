// The files of a run, as it goes and at its end.

#include <fmt/core.h>

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"
#include "fieldline/base/host.hpp"
#include "ranks/archive.hpp"
#include "report/report.hpp"
#include "report/run_files.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

std::string text_of(const Json& summary) {
  return summary.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// A file of a field that is in no series.
struct Still {
  std::string name;
  int level = 0;
  std::string file;
};

void serialize(Members& members, Still& still) {
  members("name", still.name)("level", still.level)("file", still.file);
}

/// The pieces of a grid whose rows lie on several ranks.
struct GridSlabs {
  std::vector<int> writers;        ///< the ranks that have a piece
  std::vector<LayerRange> layers;  ///< of those
  LayerRange own_layers;
  GridPiece own;  ///< which can read all of those layers
};

/// VTK wants whole layers, and pieces that share one, so each rank fetches a few rows from those after it.
/// The piece must outlive the result.
GridSlabs cut_into_slabs(const GridPiece& piece, const Communicator& ranks) {
  GridSlabs slabs{{}, {}, {}, piece};
  const std::vector<int>& cuts = piece.row_cuts;
  const int rows = piece.grid.layer_rows(), last = piece.grid.row_count() / rows - 1,
            own_end = cuts[ranks.rank() + 1];
  std::vector<std::string> messages(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const int first = pieces(cuts[rank], rows), next = pieces(cuts[rank + 1], rows);
    if (first == next || (first == last && last > 0)) continue;
    slabs.writers.push_back(rank);
    const LayerRange range = slabs.layers.emplace_back(LayerRange{first, std::min(next, last)});
    if (rank == ranks.rank()) slabs.own_layers = range;
    if (const int from = cuts[ranks.rank()], end = std::min(own_end, (range.last + 1) * rows);
        rank < ranks.rank() && from < end)
      messages[rank] = to_bytes(piece.read(from, end - from));
  }
  std::vector<double> fetched;  // the rows from `own_end` on
  for (const std::string& bytes : ranks.trade(std::move(messages))) append_bytes(fetched, bytes);
  slabs.own.read = [&piece, own_end, fetched = std::move(fetched)](int first, int count) {
    const std::ptrdiff_t width = std::ptrdiff_t{piece.columns()} * piece.grid.size[0];
    const int own = std::clamp(own_end - first, 0, count);
    std::vector<double> values = own > 0 ? piece.read(first, own) : std::vector<double>();
    if (own < count)
      values.insert(values.end(), fetched.begin() + width * (first + own - own_end),
                    fetched.begin() + width * (first + count - own_end));
    return values;
  };
  return slabs;
}

}  // namespace

static void serialize(Members& members, SeriesEntry& entry) {
  members("step", entry.step)("file", entry.file);
}

/// Only the first rank has names and series.
struct ResultWriter::State {
  struct Series {
    std::vector<SeriesEntry> entries;
    std::vector<std::vector<std::string>> parts;  ///< the files that each entry's refers to
    bool is_collected = true;                     ///< whether its .pvd names them all
    Pacer pacer = {};
  };
  /// The content of the file that joins these pieces.
  using Index = std::function<std::string(const std::vector<std::string>& pieces)>;

  [[nodiscard]] std::string stem_of(const std::string& name, std::optional<double> step) {
    const std::string_view start = shortened(name, 80);
    return step ? fmt::format("{}_{:04}", start, series[name].entries.size()) : std::string(start);
  }

  void add_file(const std::string& name, std::optional<double> step, std::string_view extension,
                const RunFiles::Content& content, std::vector<std::string> parts = {}) {
    if (!ranks.is_first()) return;
    const auto file = writer.add(stem_of(name, step), extension, content);
    if (!file) return;
    if (!step) {
      stills.push_back({name, level, *file});
      for (const std::string& part : parts) stills.push_back({name, level, part});
      return;
    }
    series[name].entries.push_back({*step, *file});
    series[name].parts.push_back(std::move(parts));
    series[name].is_collected = false;
  }

  /// Each of the `writers` has a piece. Returns their files on the first rank, unless one could not be
  /// written.
  std::vector<std::string> write_pieces(const std::string& stem, const std::string& extension,
                                        const std::vector<int>& writers, const RunFiles::Content& own) {
    std::vector<std::string> files;
    for (const int rank : ranks.is_first() ? writers : std::vector<int>())
      files.push_back(
          writer.reserve(ranks.is_alone() ? stem : fmt::format("{}_part{}", stem, rank), extension));
    unpack(ranks.broadcast(packed(files)), files);
    std::array<char, 1024> failure{};
    try {
      if (const auto found = std::ranges::find(writers, ranks.rank()); found != writers.end())
        stream_file(writer.folder / files[found - writers.begin()], own);
    } catch (const WriteError& error) {
      std::string_view(error.what()).copy(failure.data(), failure.size() - 1);
    }
    for (const auto& other : ranks.gather_all(std::vector(1, failure)))
      if (failure[0] == 0) failure = other;
    if (!ranks.is_first()) return {};
    for (const std::string& file : files) writer.adopt(file);
    if (failure[0] == 0) return files;
    for (const std::string& file : files) writer.remove(file);
    writer.note_failure(files[0], failure.data());
    return {};
  }

  void add_pieces(const std::string& name, std::optional<double> step, const std::string& extension,
                  const std::vector<int>& writers, const RunFiles::Content& own, const Index& index) {
    if (const std::vector<std::string> files = write_pieces(stem_of(name, step), extension, writers, own);
        !files.empty())
      add_file(
          name, step, "p" + extension, [&](std::ostream& file) { file << index(files); }, files);
  }

  void add_levels(const GridField& field) {
    std::vector<std::vector<std::string>> levels;
    std::vector<std::string> all;
    for (int n = 0; n <= count_of(field.finer); ++n) {
      const GridSlabs slabs = cut_into_slabs(n == 0 ? field.piece : field.finer[n - 1], ranks);
      levels.push_back(
          write_pieces(fmt::format("{}_level{}", stem_of(field.name, field.step), n), "vti", slabs.writers,
                       [&](std::ostream& file) { write_vti(file, slabs.own, slabs.own_layers); }));
      all.insert(all.end(), levels.back().begin(), levels.back().end());
    }
    if (std::ranges::none_of(levels, &std::vector<std::string>::empty))
      add_file(
          field.name, field.step, "vtm", [&](std::ostream& file) { file << format_vtm(levels); }, all);
  }

  void add_piece(const Field& field) {
    const auto content = [&](std::ostream& file) { write_vtu(file, field.piece); };
    if (!field.is_share || ranks.is_alone()) return add_file(field.name, field.step, "vtu", content);
    const std::vector<std::size_t> sizes = ranks.gather_all(std::vector{field.piece.points.size()});
    std::vector<int> writers;
    for (int rank = 0; rank < ranks.size(); ++rank)
      if (sizes[rank] > 0) writers.push_back(rank);
    if (writers.empty()) writers.push_back(0);
    add_pieces(field.name, field.step, "vtu", writers, content,
               [&](const auto& files) { return format_pvtu(field.piece, files); });
  }

  void add_grid(const GridField& field) {
    if (!field.finer.empty()) return add_levels(field);
    if (field.piece.row_cuts.size() <= 2)
      return add_file(field.name, field.step, "vti",
                      [&](std::ostream& file) { write_vti(file, field.piece); });
    const GridSlabs slabs = cut_into_slabs(field.piece, ranks);
    add_pieces(
        field.name, field.step, "vti", slabs.writers,
        [&](std::ostream& file) { write_vti(file, slabs.own, slabs.own_layers); },
        [&](const auto& files) { return format_pvti(field.piece, slabs.layers, files); });
  }

  /// Removes the files that a new field takes the place of.
  void make_room(const std::string& name, std::optional<double> step, int its_level) {
    level = its_level;
    const auto is_outdated = [&](const Still& still) { return still.name == name && still.level < level; };
    for (const Still& still : stills)
      if (is_outdated(still)) writer.remove(still.file);
    std::erase_if(stills, is_outdated);
    if (!step) return;
    for (Series& own = series[name]; !own.entries.empty() && own.entries.back().step >= *step;
         own.entries.pop_back(), own.parts.pop_back()) {
      writer.remove(own.entries.back().file);
      for (const std::string& part : own.parts.back()) writer.remove(part);
    }
  }

  void write_collection(const std::string& name) {
    if (Series& own = series[name]; !std::exchange(own.is_collected, true))
      own.pacer.time([&] { writer.revise(name, "pvd", format_pvd(own.entries)); });
  }

  /// Writing it for every entry would take a time that grows with the square of their number.
  void write_collection_if_due(const std::string& name) {
    if (series[name].pacer.is_due()) write_collection(name);
  }

  void write_collections() {
    for (const auto& [name, own] : series) write_collection(name);
  }

  void drop_missing() {
    const auto is_missing = [&](const std::string& name) { return !fs::exists(writer.folder / name); };
    const auto first = std::ranges::find_if(writer.names, is_missing);
    if (first == writer.names.end()) return;
    warnings.add(Severity::note, "The folder lacks {} from before the checkpoint, such as {}.",
                 counted(std::ranges::count_if(writer.names, is_missing), "file"), *first);
    std::erase_if(writer.names, is_missing);
    for (auto& [name, own] : series)
      if (std::erase_if(own.entries, [&](const SeriesEntry& entry) { return is_missing(entry.file); }) > 0)
        own.is_collected = false;
  }

  void write_tables(const Result& result) {
    for (const Table& table : result.tables) writer.revise(table.name, "csv", format_csv(table));
  }

  void write_report(const Result& result, RunRecord record) {
    record.folder = writer.folder;
    try {
      const Report report = make_report(result, record);
      writer.revise("report", "html", report.page);
      if (!report.picture.empty()) writer.revise("report", "png", report.picture);
    } catch (const std::exception& error) {  // the numbers are worth more than their pictures
      warnings.add(Severity::note, "The report could not be made: {}.", error.what());
    }
  }

  RunFiles writer;
  Communicator ranks;
  std::map<std::string, Series> series = {};
  std::vector<Still> stills = {};
  int level = 0;  ///< of the field at hand
  Warnings warnings = {};
  bool has_resumed = false;
  double seconds = 0;
};

ResultWriter::ResultWriter(const ResultFolder& folder, const Communicator& ranks)
    : state_(std::make_unique<State>(State{RunFiles(folder), ranks})) {}

ResultWriter::~ResultWriter() = default;

double ResultWriter::seconds() const { return state_->seconds; }

Warnings ResultWriter::make_way() {
  return state_->ranks.is_first() ? state_->writer.earlier.set_aside() : Warnings();
}

bool ResultWriter::withdraw() {
  const bool is_untouched = !state_->writer.has_started();
  if (is_untouched) state_->writer.earlier.take_back();
  return is_untouched;
}

Warnings ResultWriter::break_off() {
  if (!state_->ranks.is_first()) return {};
  state_->writer.start();
  state_->write_collections();
  const auto failure = state_->writer.failure();
  return failure ? Warnings{*failure + '.'} : Warnings();
}

void ResultWriter::add(const GridField& field) {
  const Stopwatch watch;
  state_->make_room(field.name, field.step, field.level);
  state_->add_grid(field);
  if (field.step) state_->write_collection_if_due(field.name);
  state_->seconds += watch.seconds();
}

void ResultWriter::add_field(const Field& field) {
  const Stopwatch watch;
  state_->make_room(field.name, field.step, field.level);
  state_->add_piece(field);
  if (field.step) state_->write_collection_if_due(field.name);
  state_->seconds += watch.seconds();
}

void ResultWriter::serialize(Archive& archive) {
  if (!state_->ranks.is_first()) return;
  RunFiles& writer = state_->writer;
  std::vector<std::string> names;
  for (const auto& [name, series] : state_->series)
    if (!series.entries.empty()) names.push_back(name);
  archive.members("files")("names", writer.names)("series", names)("stills", state_->stills);
  for (const std::string& name : names) {
    State::Series& series = state_->series[name];
    archive.members("files." + name)("entries", series.entries)("parts", series.parts);
    if (archive.is_reading) series.is_collected = false;
  }
  if (archive.is_reading) {
    state_->warnings = writer.earlier.set_aside_all_but(writer.names);
    state_->has_resumed = true;
  } else {
    writer.start();
    state_->write_collections();
  }
}

void ResultWriter::add_partial(const Result& result, const RunRecord& record) {
  if (!state_->ranks.is_first()) return;
  const Stopwatch watch;
  state_->write_tables(result);
  state_->write_report(result, record);
  Json summary = make_summary(result, record);
  summary["files"] = state_->writer.all_names();
  state_->writer.revise("summary-partial", "json", text_of(summary));
  state_->seconds += watch.seconds();
}

Warnings ResultWriter::finish(const Result& result, const RunRecord& record) {
  RunFiles& writer = state_->writer;
  const std::size_t peak = std::ranges::max(state_->ranks.gather_all(std::vector{peak_host_memory()}));
  if (!state_->ranks.is_first()) return {};
  Json summary = make_summary(result, record), draft = summary;
  draft["files"] = Json::array();
  draft["warnings"].push_back("The disk was full, so files are missing, and this summary lists none.");
  writer.draft_summary(text_of(draft));
  writer.retire("summary-partial", "json");
  if (state_->has_resumed) state_->drop_missing();

  // The most valuable first, in case the disk fills.
  const Stopwatch watch;
  const double seconds_before = seconds();
  writer.revise("resolved", "toml", record.resolved_case);
  state_->write_tables(result);
  for (const ResultFile& file : result.files) writer.add(file.name, file.extension, file.write);
  state_->write_report(result, record);
  for (const GridField& field : result.grids) add(field);
  for (const Field& field : result.fields) state_->add_piece(field);
  state_->write_collections();

  Warnings warnings = state_->warnings;
  std::ranges::move(writer.renamings(), std::back_inserter(warnings));
  summary["seconds"]["output"] = seconds_before + watch.seconds();
  summary["peak_host_memory_bytes"] = std::max(peak, peak_host_memory());
  summary["files"] = writer.all_names();
  if (const auto failure = writer.failure()) summary["warnings"].push_back(*failure + '.');
  for (const std::string& warning : warnings) summary["warnings"].push_back(warning);
  writer.finish(text_of(summary));
  if (const auto failure = writer.failure())
    throw WriteError("{}. What could be written is in {}", *failure, writer.folder.string());
  return warnings;
}

}  // namespace fieldline
