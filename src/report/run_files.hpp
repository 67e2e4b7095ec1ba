#pragma once

// The files of the runs in a folder, which lists tell from the user's own.

#include <filesystem>
#include <functional>
#include <optional>

#include "fieldline/base/text.hpp"

namespace fieldline {

/// Writes the files of one run, and lists them. A later run removes those of one that did not finish.
class RunFiles {
 public:
  using Content = std::function<void(std::ostream&)>;

  RunFiles(std::filesystem::path its_folder, std::filesystem::path its_case_file)
      : folder(std::move(its_folder)), case_file(std::move(its_case_file)) {}

  /// Lists a file that is yet to be written. The stem may hold users' text. Returns the name, which avoids
  /// every file that is there: those are the user's.
  std::string reserve(std::string stem, std::string_view extension);
  std::string add(std::string stem, std::string_view extension, const Content& content);
  std::string add(std::string stem, std::string_view extension, std::string_view text);

  void remove(const std::string& name);
  /// The name of the case's file, where that is one of an earlier run.
  [[nodiscard]] std::optional<std::string> listed_case() const;
  /// But for that, and those in `lasting`.
  void remove_all();
  /// Carries on a run that had written the files in `lasting`. What it wrote later goes, or is set aside
  /// where it finished.
  void resume();
  void finish(std::string_view summary);

  const std::filesystem::path folder, case_file;
  std::vector<std::string> names;
  std::vector<std::string> lasting;  ///< those that a checkpoint counts on
  Warnings warnings;

 private:
  bool has_started_ = false;
};

}  // namespace fieldline
