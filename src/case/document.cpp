#include "case/document.hpp"

#include <fnmatch.h>

#include <charconv>
#include <optional>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

std::optional<std::size_t> as_index(std::string_view word) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), index);
  return error == std::errc() && end == word.end() ? std::optional(index) : std::nullopt;
}

toml::node* child_of(toml::node& parent, std::string_view word) {
  if (toml::table* table = parent.as_table()) return table->get(word);
  const auto index = as_index(word);
  return parent.is_array() && index ? parent.as_array()->get(*index) : nullptr;
}

void put(toml::node& parent, const std::string& parent_path, std::string_view word, const toml::node& value) {
  toml::array* const list = parent.as_array();
  const auto index = as_index(word);
  if (!parent.is_table() && list == nullptr)
    throw InputError("{} is a single value, so it has no '{}'; set the whole of it", parent_path, word);
  if (list != nullptr && (!index || *index > list->size()))
    throw InputError(
        "{0} is a list of {1}, so it needs an index from 0 to {1} (which adds an entry), as in {0}.0",
        parent_path, list->size());
  value.visit([&](const auto& concrete) {
    if (list == nullptr)
      parent.as_table()->insert_or_assign(word, concrete);
    else if (*index == list->size())
      list->push_back(concrete);
    else
      list->replace(list->cbegin() + static_cast<std::ptrdiff_t>(*index), concrete);
  });
}

}  // namespace

toml::node* Document::find(std::string_view path) {
  toml::node* node = &root;
  if (path.empty()) return node;
  for (const std::string_view word : split(path, '.'))
    if (node != nullptr) node = child_of(*node, word);
  return node;
}

std::string Document::set(std::string_view path, const toml::node& value) {
  const std::vector<std::string_view> words = split(path, '.');
  toml::node* node = &root;
  std::string walked;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_last = i + 1 == words.size();
    if (words[i] == "0" && node->is_table() && !is_last) continue;
    if (is_last)
      put(*node, walked, words[i], value);
    else if (child_of(*node, words[i]) == nullptr && as_index(words[i + 1]))
      put(*node, walked, words[i], toml::array());
    else if (child_of(*node, words[i]) == nullptr)
      put(*node, walked, words[i], toml::table());
    node = child_of(*node, words[i]);
    walked = child_path(walked, words[i]);
  }
  return walked;
}

std::string Document::place(const std::string& path) {
  if (!file.has_filename()) return path.empty() ? "the case" : path;
  if (path.empty()) return file.string();
  for (std::string at = path; !at.empty(); at.erase(at.rfind('.') == std::string::npos ? 0 : at.rfind('.'))) {
    if (overridden.contains(at)) return fmt::format("{}: --set {}", file.string(), path);
    if (const toml::node* node = find(at);
        node != nullptr && node->source().path == root.source().path && node->source().begin)
      return fmt::format("{}:{}: {}", file.string(), node->source().begin.line, path);
  }
  return fmt::format("{}: {}", file.string(), path);
}

std::vector<std::filesystem::path> files_fitting(const std::filesystem::path& pattern) {
  std::error_code ignored;
  const std::string name = composed(pattern.filename().string());
  if (name.find_first_of("*?") == std::string::npos || std::filesystem::exists(pattern, ignored))
    return {pattern};
  std::vector<std::filesystem::path> found;
  for (const auto& entry :
       std::filesystem::directory_iterator(pattern.has_parent_path() ? pattern.parent_path() : ".", ignored))
    if (fnmatch(name.c_str(), composed(entry.path().filename().string()).c_str(),
                FNM_PERIOD | FNM_CASEFOLD) == 0 &&
        !entry.is_directory(ignored))
      found.push_back(entry.path());
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace fieldline::detail
