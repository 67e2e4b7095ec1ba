#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "fieldline/base/host.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/device.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

class Archive;
class Case;

/// The circumstances of a run.
struct RunRecord {
  DeviceInfo device;
  double setup_seconds = 0, solve_seconds = 0;
  std::string resolved_case;
  std::vector<std::string> missed = {};  ///< `expect` entries, and the accuracy
  std::string name = {};                 ///< of the case, for the report's title
  int threads = thread_count();          ///< of each rank
  int ranks = 1;
  long long resumed_from_step = 0;
  double checkpoint_seconds = 0;
  /// The case's files and where the results go. The report shows them without their folders.
  std::vector<std::filesystem::path> inputs = {};
  std::filesystem::path folder = {};
  std::string shared_case = {};  ///< `resolved_case` with bare file names
};

/// Of a run that is set up.
[[nodiscard]] RunRecord record_of(const Case& input, const DeviceInfo& device, double setup_seconds,
                                  std::string name);

/// What a person reads of a run.
struct Report {
  std::string page;     ///< HTML that needs no other file
  std::string body;     ///< the part of it that can stand in another page
  std::string picture;  ///< the main one, as a PNG; empty where the result has no scene
};

[[nodiscard]] Report make_report(const Result& result, const RunRecord& record);

/// Writes the picture of a set-up and the meshes that Gmsh has made for it, and returns their paths. They
/// replace those of an earlier call, but no file that the user has made or edited.
std::vector<std::filesystem::path> write_overview(const Overview& overview,
                                                  const std::filesystem::path& folder);

/// The content of summary.json, without the list of files and the time it took to write them.
[[nodiscard]] Json make_summary(const Result& result, const RunRecord& record);

/// Makes a folder for results, and keeps other runs out of it while it lives. It then leaves nothing of its
/// own, nor the folder if it made that and nothing came. Throws InputError.
class FolderLock {
 public:
  explicit FolderLock(std::filesystem::path folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  void remove_folder() const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> made_;
  int descriptor_ = -1;
};

struct ResultFolder {
  std::filesystem::path path;
  /// These stay where they are, also if an earlier run wrote them.
  std::vector<std::filesystem::path> inputs = {};
  std::filesystem::path case_file = {};
  bool overwrites = false;  ///< whether the run that is there is deleted, and not set aside
};

/// Writes fields while the run goes on, and the rest at its end. All ranks make the same calls. They write
/// their shares of fields, and the first one all else.
class ResultWriter {
 public:
  explicit ResultWriter(const ResultFolder& folder, const Communicator& ranks = {});
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  ~ResultWriter();

  /// For a run that starts afresh: moves a finished run to the subfolder `previous`, and an unfinished one to
  /// `stopped`, so that they are neither lost nor taken for its results. Throws InputError.
  [[nodiscard]] Warnings make_way();
  /// Saves which files there are so far, or takes the folder back to them.
  void serialize(Archive& archive);

  void add(const GridField& field);
  void add_field(const Field& field);
  /// What is known so far, to be read if the run never ends.
  void add_partial(const Result& result, const RunRecord& record);
  /// The time that these have taken.
  [[nodiscard]] double seconds() const;

  /// Writes the case, the tables, the report and the fields, and summary.json last. Returns the warnings that
  /// it adds. Where files could not be written, now or before, it writes all others and throws WriteError.
  Warnings finish(const Result& result, const RunRecord& record);
  /// In place of that, for a run that fails or stops. Its fields so far stay, and show how it failed.
  /// Returns a warning on files that could not be written.
  [[nodiscard]] Warnings break_off();
  /// Or for one that is refused: puts the folder back as it was, unless the run has written to it.
  [[nodiscard]] bool withdraw();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A tree of results as lines for a terminal, with long lists cut short.
[[nodiscard]] std::string format_results(const Json& results, const Json& errors = {});
/// The same as HTML tables, with labels and units.
[[nodiscard]] std::string format_tree_tables(const Json& tree, const Json& errors = {});
/// Those of the result's `answers`, without lists that are too long to read.
[[nodiscard]] std::string format_answer_tables(const Result& result);

}  // namespace fieldline
