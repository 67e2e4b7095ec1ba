#pragma once

#include <functional>
#include <optional>

#include "report/earlier_runs.hpp"

namespace fieldline {

/// Writes the files of one run, and lists them. A file that cannot be written is noted, and the run goes on.
class RunFiles {
 public:
  using Content = std::function<void(std::ostream&)>;

  explicit RunFiles(const ResultFolder& its_folder) : folder(its_folder.path), earlier(its_folder) {}

  /// From now on the earlier runs cannot come back. Writing a file does this too.
  void start();
  [[nodiscard]] bool has_started() const { return has_started_; }

  /// A name for a file that is yet to be written, which avoids every file that is there: those are the
  /// user's. The stem may hold users' text.
  [[nodiscard]] std::string reserve(std::string_view stem, std::string_view extension);
  /// Once that file is whole.
  void adopt(const std::string& name);
  /// Both, and the writing between them. Returns the name.
  std::optional<std::string> add(std::string_view stem, std::string_view extension, const Content& content);
  /// The same for a file that a later call replaces if it can, and that no checkpoint counts on.
  void revise(const std::string& stem, const std::string& extension, std::string_view text);
  /// It goes when the run has written all its other files.
  void retire(const std::string& stem, const std::string& extension);
  /// Unless the user has edited it.
  void remove(const std::string& name);
  void note_failure(const std::string& name, std::string message);

  /// Holds the summary's space on the disk, and stands in for it where the disk is full at the end.
  void draft_summary(std::string_view summary);
  void finish(std::string_view summary);

  /// Those that are added or revised.
  [[nodiscard]] std::vector<std::string> all_names() const;
  /// Of names that were taken.
  [[nodiscard]] Warnings renamings() const;
  /// A message on the files that could not be written, if there are any.
  [[nodiscard]] std::optional<std::string> failure() const;

  const std::filesystem::path folder;
  EarlierRuns earlier;
  std::vector<std::string> names;  ///< of those that are added

 private:
  [[nodiscard]] bool write(const std::string& name, const Content& content);
  void stamp(const std::string& name);
  [[nodiscard]] bool is_as_written(const std::string& name) const;

  bool has_started_ = false;
  std::map<std::string, std::string> stamps_;
  std::map<std::string, std::string> revised_;   ///< their names, by the ones that they asked for
  std::map<std::string, std::string> failures_;  ///< their messages, by name
  std::vector<std::string> renamings_;
};

}  // namespace fieldline
