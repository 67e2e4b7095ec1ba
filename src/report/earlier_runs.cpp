#include "report/earlier_runs.hpp"

#include <fstream>
#include <utility>

#include "fieldline/base/error.hpp"
#include "io/checkpoint_file.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

constexpr double much_to_keep = 1e9;
/// Tells the folder `previous` from one of that name which the user has filled with a run.
constexpr const char* previous_mark = ".fieldline-previous";

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

/// Without its stamp, an edit of a file cannot be ruled out.
bool lacks_stamps(const std::map<std::string, ListedFile>& files) {
  return std::ranges::any_of(files, [](const auto& entry) { return entry.second.stamp.empty(); });
}

/// 1 for `stem`, N for `stem-N`, and otherwise 0.
int number_in_name(const std::string& name, std::string_view stem) {
  if (name == stem) return 1;
  if (!name.starts_with(std::string(stem) + '-') || name.size() > stem.size() + 9) return 0;
  const std::string digits = name.substr(stem.size() + 1);
  return digits.find_first_not_of("0123456789") == std::string::npos ? std::atoi(digits.c_str()) : 0;
}

void warn_of_size(const fs::path& folder, Warnings& warnings) {
  double bytes = 0;
  std::error_code ignored;
  for (const fs::path& run : fs::directory_iterator(folder, ignored))
    if (number_in_name(run.filename(), "previous") + number_in_name(run.filename(), "stopped") > 0)
      for (const fs::directory_entry& file : fs::directory_iterator(run, ignored))
        if (file.is_regular_file(ignored)) bytes += static_cast<double>(file.file_size(ignored));
  if (bytes > much_to_keep)
    warnings.add(Severity::note,
                 "Earlier runs take {} in {} and the folders beside it. Delete those that you do not need; "
                 "with --overwrite a run replaces the one before it.",
                 format_bytes(bytes), (folder / "previous").string());
}

}  // namespace

std::string free_name(const fs::path& folder, std::string_view stem, std::string_view extension,
                      const std::function<bool(const std::string&)>& is_spare) {
  std::string name = fmt::format("{}.{}", stem, extension);
  for (int copy = 2; is_taken(folder / name) && !(is_spare && is_spare(name)); ++copy)
    name = fmt::format("{}-{}.{}", stem, copy, extension);
  return name;
}

EarlierRuns::EarlierRuns(const ResultFolder& folder)
    : folder_(folder.path), case_file_(real_path(folder.case_file)), overwrites_(folder.overwrites) {
  for (const Path& input : folder.inputs) inputs_.insert(real_path(input));
  inputs_.insert(case_file_);
}

bool EarlierRuns::is_input(const Path& file) const { return inputs_.contains(real_path(file)); }

void EarlierRuns::move(const Path& from, const Path& to) {
  fs::rename(from, to);
  changes_.emplace_back(from, to);
}

/// Its number is above those of all others, so that the numbers keep the order of the runs.
fs::path EarlierRuns::new_folder(std::string_view stem, int first_number) {
  int number = first_number;
  for (const Path& other : fs::directory_iterator(folder_))
    number = std::max(number, number_in_name(other.filename(), stem) + 1);
  Path path = folder_ / (number == 1 ? std::string(stem) : fmt::format("{}-{}", stem, number));
  fs::create_directory(path);
  changes_.emplace_back(Path(), path);
  return path;
}

/// What the user has edited stays, and what the new run needs is in both folders afterwards. With `lasting`
/// the checkpoint stays.
void EarlierRuns::move_run(const Files& files, const char* list, const Path& to,
                           const std::set<std::string>* lasting, bool deletes) {
  const auto doom = [&](const std::string& name) {
    if (deletes) doomed_.push_back(to / name);
  };
  // The summary goes first, as it vouches for the others.
  if (files.contains(summary_name)) move(folder_ / summary_name, to / summary_name);
  for (const auto& [name, file] : files) {
    const Path from = folder_ / name;
    const bool lasts = lasting != nullptr && lasting->contains(name);
    if (name != summary_name || !file.is_edited) doom(name);
    if (name == summary_name) continue;
    if (!lasts && !file.is_edited && !is_input(from)) {
      move(from, to / name);
      continue;
    }
    if (!file.is_edited && real_path(from) == case_file_) spares.insert(name);
    if (lasts || spares.contains(name)) taken_over_[name] = file.stamp.empty() ? stamp_of(from) : file.stamp;
    if (file.is_edited || deletes) continue;
    changes_.emplace_back(Path(), to / name);
    std::error_code no_links;
    if (lasts) fs::create_hard_link(from, to / name, no_links);
    if (!lasts || no_links) fs::copy_file(from, to / name);
  }
  std::vector<std::string> rest = lasting == nullptr ? checkpoint_files(folder_) : std::vector<std::string>();
  if (is_taken(folder_ / list)) rest.emplace_back(list);
  for (const std::string& name : rest) {
    move(folder_ / name, to / name);
    doom(name);
  }
  if (deletes) doomed_.push_back(to);
}

/// Fails where that folder is the user's, or where the user or the case has a stake in the run that it holds.
bool EarlierRuns::vacate_previous(const Files& arriving) {
  const Path previous = folder_ / "previous";
  if (!is_taken(previous)) {
    fs::create_directory(previous);
    changes_.emplace_back(Path(), previous);
  }
  if (!fs::is_directory(fs::symlink_status(previous))) return false;
  const Files leaving = listed_files(previous, finished_list);
  if (!is_taken(previous / previous_mark)) {
    if (!fs::is_empty(previous) && !lacks_stamps(leaving)) return false;
    changes_.emplace_back(Path(), previous / previous_mark);
    (void)std::ofstream(previous / previous_mark);
  }
  const auto is_held = [&](const auto& entry) {
    return entry.second.is_edited || is_input(previous / entry.first);
  };
  const auto is_blocked = [&](const auto& entry) {
    return !leaving.contains(entry.first) && is_taken(previous / entry.first);
  };
  if (std::ranges::any_of(leaving, is_held) || std::ranges::any_of(arriving, is_blocked)) return false;
  std::vector<std::string> names = checkpoint_files(previous);
  for (const auto& [name, file] : leaving) names.push_back(name);
  if (is_taken(previous / finished_list)) names.emplace_back(finished_list);
  if (names.empty()) return true;
  const Path older = new_folder("previous", 2);
  for (const std::string& name : names) move(previous / name, older / name);
  return true;
}

void EarlierRuns::set_aside_finished(const std::set<std::string>* lasting, Warnings& warnings) {
  const Files files = listed_files(folder_, finished_list);
  if (!files.empty()) {
    const bool deletes = overwrites_ && !lacks_stamps(files), is_latest = !deletes && vacate_previous(files);
    const Path to = is_latest ? folder_ / "previous" : new_folder("previous", 2);
    move_run(files, finished_list, to, lasting, deletes);
    if (overwrites_ && !deletes)
      warnings.add(Severity::note,
                   "The run before this one has no checksums to show which files you "
                   "have edited, so it is kept in {}.",
                   to.string());
    else if (!is_latest && !deletes)
      warnings.add(Severity::note,
                   "{} holds files of yours or of this case, so the run before this one "
                   "is now in {}.",
                   (folder_ / "previous").string(), to.string());
  }
  if (!is_taken(folder_ / summary_name)) return;
  const std::string name = free_name(folder_, "summary-kept", "json");
  move(folder_ / summary_name, folder_ / name);
  warnings.add(Severity::note, "{} is not from a finished run in this folder, and is now called {}.",
               (folder_ / summary_name).string(), name);
}

void EarlierRuns::set_aside_unfinished(Warnings& warnings) {
  const Files files = listed_files(folder_, unfinished_list);
  const bool can_resume = is_taken(folder_ / checkpoint_name);
  if (files.empty() && !can_resume) return;
  const Path to = new_folder("stopped", 1);
  const bool deletes = overwrites_ && !lacks_stamps(files);
  move_run(files, unfinished_list, to, nullptr, deletes);
  if (!deletes)
    warnings.add(Severity::note,
                 "This run starts afresh. The unfinished one before it is now in {}{}. Delete that folder if "
                 "you do not need it.",
                 to.string(),
                 can_resume ? fmt::format(", and --out {} --resume carries it on", to.string()) : "");
}

template <class Work>
Warnings EarlierRuns::all_or_nothing(Work work) {
  Warnings warnings;
  try {
    work(warnings);
  } catch (const fs::filesystem_error& error) {
    take_back();
    throw InputError("{}: cannot move the earlier results aside: {}; choose another folder with --out",
                     folder_.string(), error.code().message());
  }
  if (!changes_.empty() && !overwrites_) warn_of_size(folder_, warnings);
  return warnings;
}

Warnings EarlierRuns::set_aside() {
  return all_or_nothing([&](Warnings& warnings) {
    set_aside_finished(nullptr, warnings);
    set_aside_unfinished(warnings);
  });
}

Warnings EarlierRuns::set_aside_all_but(const std::vector<std::string>& lasting) {
  return all_or_nothing([&](Warnings& warnings) {
    const std::set<std::string> names(lasting.begin(), lasting.end());
    set_aside_finished(&names, warnings);
    // What the run wrote after its checkpoint, it will write again.
    const bool has_list = is_taken(folder_ / unfinished_list);
    Files unproven;
    for (const auto& [name, file] : listed_files(folder_, unfinished_list)) {
      const Path path = folder_ / name;
      const bool is_spare =
          !names.contains(name) && !file.is_edited && (!is_input(path) || real_path(path) == case_file_);
      if (is_spare && has_list) spares.insert(name);
      if (is_spare && !has_list) unproven[name] = file;
      if (names.contains(name) || spares.contains(name))
        taken_over_[name] = file.stamp.empty() ? stamp_of(path) : file.stamp;
    }
    if (!unproven.empty()) move_run(unproven, unfinished_list, new_folder("stopped", 1), &names, false);
    for (const std::string& name : lasting)
      if (!taken_over_.contains(name)) taken_over_[name] = stamp_of(folder_ / name);
    if (has_list) return;
    changes_.emplace_back(Path(), folder_ / unfinished_list);
    for (const auto& [name, stamp] : taken_over_) append_to_list(folder_, name, stamp);
  });
}

void EarlierRuns::take_back() {
  std::error_code ignored;
  for (; !changes_.empty(); changes_.pop_back())
    if (const auto& [from, to] = changes_.back(); from.empty())
      fs::remove(to, ignored);
    else
      fs::rename(to, from, ignored);
  doomed_.clear();
  spares.clear();
  taken_over_.clear();
}

std::map<std::string, std::string> EarlierRuns::commit() {
  std::error_code ignored;
  // A run that was killed leaves NAME.TOKEN.part.
  for (const Path& path : fs::directory_iterator(folder_, ignored))
    if (const std::string token = path.stem().extension();
        path.extension() == ".part" && token.size() == 9 &&
        token.find_first_not_of("0123456789abcdef", 1) == std::string::npos && !is_input(path))
      doomed_.push_back(path);
  for (const Path& path : std::exchange(doomed_, {})) fs::remove(path, ignored);
  changes_.clear();
  return std::exchange(taken_over_, {});
}

}  // namespace fieldline
