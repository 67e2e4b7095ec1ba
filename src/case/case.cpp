#include "fieldline/case/case.hpp"

#include <sstream>

#include "case/document.hpp"
#include "fieldline/base/files.hpp"
#include "io/checkpoint_file.hpp"
#include "io/images/image_file.hpp"

namespace fieldline {
namespace {

using detail::child_path;
using detail::Document;

/// Where else a key of this name belongs, or nothing.
std::string home_of(const KeyList& keys, std::string_view name, const std::string& parent) {
  if (std::ranges::any_of(keys, [&](const KeySpec* key) { return key->name == name; }))
    return parent.empty() ? "at the top of the file, before the first [table]"
                          : fmt::format("in [{}]", parent);
  for (const KeySpec* key : keys)
    if (std::string home = home_of(key->members, name, child_path(parent, key->name)); !home.empty())
      return home;
  return {};
}

void check_node(Document& document, const toml::node& node, const std::string& path, const KeyList& keys,
                const KeyList& all_keys) {
  if (const toml::array* list = node.as_array())
    for (std::size_t i = 0; i < list->size(); ++i)
      check_node(document, (*list)[i], child_path(path, std::to_string(i)), keys, all_keys);
  if (!node.is_table() || keys.empty()) return;
  std::vector<std::string> names;
  for (const KeySpec* key : keys) names.emplace_back(key->name);
  for (const auto& [name, value] : *node.as_table()) {
    const std::string child = child_path(path, name.str());
    if (const auto known = std::ranges::find(names, name.str()); known != names.end()) {
      const KeySpec& key = *keys[known - names.begin()];
      if (key.kind == KeyKind::path && value.is_string()) document.given_paths.insert(child);
      check_node(document, value, child, detail::members_of(key), all_keys);
      continue;
    }
    const std::string home = home_of(all_keys, name.str(), "");
    throw InputError("{}: unknown key '{}'{}{} `fieldline keys` lists them all", document.place(child),
                     shortened(name.str(), 80),
                     home.empty() ? "" : fmt::format(" here (it belongs {})", home),
                     suggestion(name.str(), names));
  }
}

void collect_unused(Document& document, const toml::node& node, const std::string& path, Warnings& warnings) {
  if (document.used.contains(path)) return;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, value] : *table)
      collect_unused(document, value, child_path(path, name.str()), warnings);
  } else if (const toml::array* list = node.as_array();
             list != nullptr && (list->empty() || list->is_array_of_tables())) {
    for (std::size_t i = 0; i < list->size(); ++i)
      collect_unused(document, (*list)[i], child_path(path, std::to_string(i)), warnings);
  } else {
    warnings.add("{} has no effect beside the other keys of its table.", document.place(path));
  }
}

/// The TOML library writes 0.1 as 0.10000000000000001. Text is in double quotes, and stays as it is.
std::string shorten_numbers(std::string_view toml) {
  std::string text;
  for (std::size_t first = 0, end = 0; first < toml.size(); first = end) {
    if (toml[first] == '"') {
      for (end = first + 1; toml[end] != '"';) end += toml[end] == '\\' ? 2 : 1;
      ++end;
    } else {
      end = std::max(first + 1, std::min(toml.find_first_of(" ,\n\"", first), toml.size()));
    }
    const std::string_view word = toml.substr(first, end - first);
    const auto number =
        word.size() > 16 && word.find('.') != std::string_view::npos ? parse_number(word) : std::nullopt;
    text += number && *number != std::floor(*number) ? fmt::format("{}", *number) : std::string(word);
  }
  return text;
}

std::string format_toml(const toml::table& root) {
  std::ostringstream text;
  text << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings) << '\n';
  return shorten_numbers(text.str());
}

std::string describe_files(const std::filesystem::path& pattern) {
  std::size_t size = 0;
  std::uint32_t checksum = 0;
  const bool is_folder = std::filesystem::is_directory(pattern);
  for (const std::filesystem::path& path : is_folder ? slices_in(pattern) : detail::files_fitting(pattern)) {
    const std::string bytes = read_file(path);
    size += bytes.size();
    checksum = checksum_of(std::as_bytes(std::span(bytes)), checksum);
  }
  return fmt::format("{} bytes with the checksum {:08x}", size, checksum);
}

void collect_values(const Document& document, const toml::node& node, const std::string& path,
                    bool is_default, Fingerprint& fingerprint) {
  is_default = is_default || document.defaulted.contains(path);
  std::map<std::string, std::string>& values = is_default ? fingerprint.defaults : fingerprint.given;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, value] : *table)
      collect_values(document, value, child_path(path, name.str()), is_default, fingerprint);
  } else if (const toml::array* list = node.as_array()) {
    for (std::size_t i = 0; i < list->size(); ++i)
      collect_values(document, (*list)[i], child_path(path, std::to_string(i)), is_default, fingerprint);
  } else if (document.contents.contains(path)) {
    values[path] = document.contents.at(path);
  } else if (document.in_si.contains(&node)) {
    values[path] = fmt::format("{}", document.in_si.at(&node));
  } else if (const auto text = node.value<std::string>()) {
    values[path] = document.paths.contains(path) ? describe_files(document.file.parent_path() / *text)
                                                 : '"' + *text + '"';
  } else {
    values[path] =
        node.is_boolean() ? fmt::format("{}", node.value_or(false)) : fmt::format("{}", node.value_or(0.0));
  }
}

}  // namespace

Case Case::load(const std::filesystem::path& file, std::span<const std::string> overrides) {
  const std::filesystem::path found = find_file(file);
  return parse(read_file(found), found, overrides);
}

Case Case::parse(std::string_view text, const std::filesystem::path& file,
                 std::span<const std::string> overrides) {
  auto document = std::make_shared<Document>();
  document->file = file;
  document->text = text;
  document->overrides.assign(overrides.begin(), overrides.end());
  document->parse();
  return Case(std::move(document));
}

Case Case::copy() const { return parse(document_->text, document_->file, document_->overrides); }

Case Case::at_level(int level) const {
  Case other = copy();
  other.document_->parameters = document_->parameters;
  other.document_->level = level;
  return other;
}

void Case::check_keys(const KeyList& keys) const { check_node(*document_, document_->root, "", keys, keys); }

void Case::adopt_reads(const Case& original) const {
  document_->used = original.document_->used;
  document_->mentioned = original.document_->mentioned;
}

Warnings Case::unused_keys() const {
  Warnings warnings;
  collect_unused(*document_, document_->root, "", warnings);
  for (const auto& [name, value] : document_->parameters)
    if (!document_->mentioned.contains(name))
      warnings.add("{} has no effect, as no expression uses it. Write it in quotes, as in \"2 * {}\".",
                   document_->place(child_path(ParameterSets::key.name, name)), name);
  return warnings;
}

Fingerprint Case::fingerprint() const {
  Fingerprint values;
  collect_values(*document_, document_->root, "", false, values);
  return values;
}

void Case::adopt_files(const Case& copy) const {
  document_->paths = copy.document_->paths;
  document_->overview = copy.document_->overview;
  document_->overview->meshes.clear();
  for (const std::string& path : document_->paths) document_->set(path, *copy.document_->find(path));
}

std::vector<std::filesystem::path> Case::files() const {
  std::vector<std::filesystem::path> all{document_->file};
  for (const std::string& path : document_->given_paths)
    std::ranges::move(
        detail::files_fitting(document_->file.parent_path() / document_->find(path)->value_or(std::string())),
        std::back_inserter(all));
  return all;
}

std::string Case::resolved() const {
  Document copy = *document_;
  for (const std::string& path : copy.paths) {
    std::string& name = copy.find(path)->as_string()->get();
    name =
        std::filesystem::weakly_canonical(std::filesystem::absolute(copy.file.parent_path() / name)).string();
  }
  return format_toml(copy.root);
}

std::string Case::resolved_without_folders() const {
  Document copy = *document_;
  for (const std::string& path : copy.given_paths) {
    std::string& name = copy.find(path)->as_string()->get();
    name = (name / std::filesystem::path()).parent_path().filename().string();
  }
  return format_toml(copy.root);
}

}  // namespace fieldline
