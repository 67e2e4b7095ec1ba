#pragma once

// How the runs that a folder holds make way for a new one.

#include <set>

#include "report/file_list.hpp"
#include "report/report.hpp"

namespace fieldline {

/// Only renames, copies and links until `commit`, so that a case that is refused late can be taken back.
class EarlierRuns {
 public:
  explicit EarlierRuns(const ResultFolder& folder);

  /// For a run that starts afresh. Throws InputError, and has then changed nothing.
  [[nodiscard]] Warnings set_aside();
  /// The same for one that carries on, and had written the files in `lasting` at its checkpoint.
  [[nodiscard]] Warnings set_aside_all_but(const std::vector<std::string>& lasting);
  void take_back();
  /// Deletes what is overwritten. Returns the stamps of the files that the new run takes over.
  std::map<std::string, std::string> commit();

  /// Files that stay only until the new run replaces them or ends: what a resumed run wrote after its
  /// checkpoint, and an unedited `resolved.toml` that is the case.
  std::set<std::string> spares;

 private:
  using Path = std::filesystem::path;
  using Files = std::map<std::string, ListedFile>;

  template <class Work>
  Warnings all_or_nothing(Work work);
  void set_aside_finished(const std::set<std::string>* lasting, Warnings& warnings);
  void set_aside_unfinished(Warnings& warnings);
  [[nodiscard]] bool vacate_previous(const Files& arriving);
  void move_run(const Files& files, const char* list, const Path& to, const std::set<std::string>* lasting,
                bool deletes);
  [[nodiscard]] Path new_folder(std::string_view stem, int first_number);
  void move(const Path& from, const Path& to);
  [[nodiscard]] bool is_input(const Path& file) const;

  Path folder_, case_file_;
  bool overwrites_;
  std::set<Path> inputs_;
  std::vector<std::pair<Path, Path>> changes_;  ///< from and to; from nowhere for what is new
  std::vector<Path> doomed_;
  std::map<std::string, std::string> taken_over_;
};

/// `stem.extension`, or `stem-2.extension` and so on where that is taken.
[[nodiscard]] std::string free_name(const std::filesystem::path& folder, std::string_view stem,
                                    std::string_view extension,
                                    const std::function<bool(const std::string&)>& is_spare = {});

}  // namespace fieldline
