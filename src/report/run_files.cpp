#include "report/run_files.hpp"

#include <ostream>

#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_draft = ".fieldline-summary";

RunFiles::Content content_of(std::string_view text) {
  return [text](std::ostream& file) { file << text; };
}

}  // namespace

void RunFiles::start() {
  if (std::exchange(has_started_, true)) return;
  stamps_ = earlier.commit();
  std::error_code ignored;
  fs::remove(folder / finished_list, ignored);
  if (stamps_.empty()) fs::remove(folder / unfinished_list, ignored);
  for (const auto& [name, stamp] : stamps_) append_to_list(folder, name, stamp);
}

std::string RunFiles::reserve(std::string_view stem, std::string_view extension) {
  start();
  const std::string safe = safe_stem(stem);
  std::string name = free_name(folder, safe, extension, [&](const std::string& there) {
    return earlier.spares.contains(there) && is_as_written(there);
  });
  if (!name.starts_with(safe + '.'))
    renamings_.push_back(
        fmt::format("The name {}.{} is taken, so this run wrote {}.", safe, extension, name));
  append_to_list(folder, name, "");
  return name;
}

void RunFiles::stamp(const std::string& name) {
  earlier.spares.erase(name);
  failures_.erase(name);
  append_to_list(folder, name, stamps_[name] = stamp_of(folder / name));
}

bool RunFiles::is_as_written(const std::string& name) const {
  return stamps_.contains(name) && stamps_.at(name) == stamp_of(folder / name);
}

void RunFiles::adopt(const std::string& name) { stamp(names.emplace_back(name)); }

void RunFiles::note_failure(const std::string& name, std::string message) {
  failures_[name] = std::move(message);
}

bool RunFiles::write(const std::string& name, const Content& content) {
  try {
    stream_file(folder / name, content);
    return true;
  } catch (const WriteError& error) {
    note_failure(name, error.what());
    append_to_list(folder, name, stamps_.contains(name) ? stamps_[name] : "unwritten");
    return false;
  }
}

std::optional<std::string> RunFiles::add(std::string_view stem, std::string_view extension,
                                         const Content& content) {
  std::string name = reserve(stem, extension);
  if (!write(name, content)) return std::nullopt;
  adopt(name);
  return name;
}

void RunFiles::revise(const std::string& stem, const std::string& extension, std::string_view text) {
  const std::string wish = stem + '.' + extension;
  const bool is_new = !revised_.contains(wish) || !is_as_written(revised_[wish]);
  const std::string name = is_new ? reserve(stem, extension) : revised_[wish];
  if (write(name, content_of(text))) stamp(revised_[wish] = name);
}

void RunFiles::retire(const std::string& stem, const std::string& extension) {
  if (const auto entry = revised_.extract(stem + '.' + extension)) earlier.spares.insert(entry.mapped());
  failures_.erase(stem + '.' + extension);
}

void RunFiles::remove(const std::string& name) {
  start();
  if (std::error_code ignored; is_as_written(name)) fs::remove(folder / name, ignored);
  if (const auto last = std::find(names.rbegin(), names.rend(), name); last != names.rend())
    names.erase(std::prev(last.base()));
}

void RunFiles::draft_summary(std::string_view summary) {
  start();
  if (!write(summary_draft, content_of(summary))) failures_.erase(summary_draft);
}

void RunFiles::finish(std::string_view summary) {
  std::error_code error;
  if (write(summary_name, content_of(summary)))
    fs::remove(folder / summary_draft, error);
  else
    fs::rename(folder / summary_draft, folder / summary_name, error);
  if (error) return;
  stamp(summary_name);
  if (failures_.empty())
    for (const std::string& name : std::exchange(earlier.spares, {})) remove(name);
  fs::rename(folder / unfinished_list, folder / finished_list, error);
}

std::vector<std::string> RunFiles::all_names() const {
  std::vector<std::string> all;
  all.reserve(revised_.size() + names.size());
  for (const auto& [wish, name] : revised_) all.push_back(name);
  all.insert(all.end(), names.begin(), names.end());
  return all;
}

Warnings RunFiles::renamings() const {
  constexpr std::size_t most = 5;
  Warnings warnings;
  for (const std::string& sentence : std::span(renamings_).first(std::min(most, renamings_.size())))
    warnings.emplace_back(sentence, Severity::note);
  if (renamings_.size() > most)
    warnings.back() += fmt::format(" So it is with {} more.", renamings_.size() - most);
  return warnings;
}

std::optional<std::string> RunFiles::failure() const {
  if (failures_.empty()) return std::nullopt;
  return failures_.begin()->second +
         (failures_.size() > 1 ? fmt::format(", nor {}", counted(count_of(failures_) - 1, "other")) : "");
}

}  // namespace fieldline
