#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "fieldline/base/host.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {

class Archive;

/// The circumstances of a run.
struct RunRecord {
  DeviceInfo device;
  double setup_seconds = 0, solve_seconds = 0;
  std::string resolved_case;
  std::vector<std::string> missed = {};  ///< `expect` entries
  std::string name = {};                 ///< of the case, for the report's title
  int threads = thread_count();          ///< of each rank
  int ranks = 1;
  long long resumed_from_step = 0;
  double checkpoint_seconds = 0;
};

/// What a person reads of a run.
struct Report {
  std::string page;     ///< HTML that needs no other file
  std::string body;     ///< the part of it that can stand in another page
  std::string picture;  ///< the main one, as a PNG; empty where the result has no scene
};

[[nodiscard]] Report make_report(const Result& result, const RunRecord& record);

/// The content of summary.json, without the list of files and the time it took to write them.
[[nodiscard]] Json make_summary(const Result& result, const RunRecord& record);

/// Moves the files of an earlier run in `folder` to `folder`/previous, where they replace the run before
/// that, so that they are neither lost nor taken for the results of a run that fails. Other files stay, and
/// so does a copy of `case_file` until results are written. Any other summary.json is renamed, with a
/// warning.
Warnings set_aside_results(const std::filesystem::path& folder, const std::filesystem::path& case_file = {});
/// The same for a run that has a checkpoint but did not finish, which moves to a new subfolder, `stopped` or
/// `stopped-N`.
Warnings set_aside_stopped_run(const std::filesystem::path& folder,
                               const std::filesystem::path& case_file = {});

/// Writes the case, the tables, the fields and the report, and summary.json last. Throws RunError and then
/// leaves none of them. Returns the warnings that it adds.
Warnings write_results(const Result& result, const RunRecord& record, const std::filesystem::path& folder);

/// The same in two parts: fields while the run goes on, and the rest at its end. If it never ends, the fields
/// so far stay, and show how it failed.
class ResultWriter {
 public:
  explicit ResultWriter(const std::filesystem::path& folder);
  /// All ranks make the same calls. They write their shares of fields, and the first one all else. A
  /// `case_file` that an earlier run wrote stays until the end.
  ResultWriter(const std::filesystem::path& folder, const Communicator& ranks,
               const std::filesystem::path& case_file);
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  ~ResultWriter();

  void add(const GridField& field);
  void add_field(const Field& field);
  /// Saves which files there are so far, or takes the folder back to them.
  void keep(Archive& archive);
  /// The time that the fields have taken.
  [[nodiscard]] double seconds() const;
  Warnings finish(const Result& result, const RunRecord& record);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A tree of results as lines for a terminal, with long lists cut short.
[[nodiscard]] std::string format_results(const Json& results);

}  // namespace fieldline
