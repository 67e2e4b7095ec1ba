#include "fieldline/case/key.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <functional>

#include "case/document.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

namespace detail {

const NumberKey range_from{{.name = "from", .range = positive, .help = "First value of a range."}};
const NumberKey range_to{{.name = "to", .range = positive, .help = "No value of the range is above this."}};
const NumberKey range_step{{.name = "step", .range = positive, .help = "Distance between values."}};
const NumberKey range_per_octave{
    {.name = "per_octave", .range = positive, .help = "Values for each doubling, in place of `step`."}};
const ValueKey value_re{{.name = "re", .fallback = "0", .help = "Real part."}};
const ValueKey value_im{{.name = "im", .fallback = "0", .help = "Imaginary part."}};
const PathKey value_table{{.name = "table", .help = "CSV file."}};
const LabelsKey value_column{{.name = "column", .help = "Its column, by title or by number from 1."}};

KeyList members_of(const KeySpec& key) {
  if (key.kind == KeyKind::sweep) return {&range_from, &range_to, &range_step, &range_per_octave};
  if (key.kind == KeyKind::value || key.kind == KeyKind::vector)
    return {&value_re, &value_im, &value_table, &value_column};
  return key.members;
}

}  // namespace detail

namespace {

std::string type_of(const KeySpec& key) {
  constexpr std::array names{"number",         "whole number",          "true or false", "text",
                             "path",           "names or numbers",      "[x, y, z]",     "list of [x, y, z]",
                             "number or list", "number, list or range", "value",         "table",
                             "list of tables", "[x, y, z] of values"};
  if (key.kind == KeyKind::number && !key.choices.empty())
    return fmt::format("number or \"{}\"", join(key.choices, "\", \""));
  if (key.kind == KeyKind::numbers && !key.members.empty())
    return names[static_cast<int>(KeyKind::sweep)] +
           (key.choices.empty() ? "" : fmt::format(", or \"{}\"", join(key.choices, "\", \"")));
  if (!key.choices.empty())
    return fmt::format("{}\"{}\"", key.kind == KeyKind::labels ? "list of " : "",
                       join(key.choices, "\", \""));
  std::string type = names[static_cast<int>(key.kind)];
  if (std::isfinite(key.range.high))
    return fmt::format("{}, {:g} to {:g}", type, key.range.low, key.range.high);
  return std::isfinite(key.range.low)
             ? fmt::format("{} {} {:g}", type, key.range.excludes_low ? ">" : ">=", key.range.low)
             : type;
}

/// Those of a value are the same everywhere.
bool has_listed_members(const KeySpec& key) {
  return key.kind != KeyKind::value && key.kind != KeyKind::vector;
}

std::string link_to(std::string_view title) {
  return fmt::format("[{}](#{})", title, replaced(std::string(title), " ", "-"));
}

void for_each_key(const KeyList& keys, const std::string& parent,
                  const std::function<void(const std::string&, const KeySpec&)>& visit) {
  for (const KeySpec* key : keys) {
    const std::string path = detail::child_path(parent, key->name);
    visit(path, *key);
    if (has_listed_members(*key)) for_each_key(detail::members_of(*key), path, visit);
  }
}

}  // namespace

KeyList operator+(KeyList first, const KeyList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void KeyReference::add_group(std::string_view title, std::string_view description, const KeyList& keys) {
  add_section(title, description, keys);
  groups_.emplace_back(link_to(title), keys);
}

void KeyReference::add_section(std::string_view title, std::string_view description, const KeyList& keys) {
  text += fmt::format("## {}\n\n{}\n\n| Key | Type | Unit | Default | Meaning |\n|---|---|---|---|---|\n",
                      title, description);
  add_rows(keys, "", link_to(title));
  text += '\n';
}

void KeyReference::add_rows(KeyList keys, const std::string& parent, const std::string& section) {
  for (const auto& [link, group] : groups_) {
    if (!std::ranges::all_of(group, [&](const KeySpec* key) { return std::ranges::count(keys, key) > 0; }))
      continue;
    for (const KeySpec* key : group) std::erase(keys, key);
    if (!parent.empty()) text += fmt::format("| `{}.*` |  |  |  | The keys of a {}. |\n", parent, link);
  }
  for (const KeySpec* key : keys) {
    const std::string path = detail::child_path(parent, key->name);
    const auto earlier = std::ranges::find(described_, key, [](const auto& entry) { return entry.first; });
    const bool is_described = earlier != described_.end();
    text += fmt::format("| `{}` | {} | {} | {} | {} |\n", path, type_of(*key), key->unit,
                        key->fallback.empty() ? "" : fmt::format("`{}`", key->fallback),
                        is_described ? earlier->second : key->help);
    if (is_described || !has_listed_members(*key)) continue;
    if (key->members.size() > 1) described_.emplace_back(key, fmt::format("As `{}` in {}.", path, section));
    add_rows(detail::members_of(*key), path, section);
  }
}

std::string format_key_help(const KeyList& keys) {
  std::string text;
  for_each_key(keys, "", [&](const std::string& path, const KeySpec& key) {
    text += fmt::format("{}  ({}{}{}{}{})\n    {}\n", path, type_of(key), key.unit.empty() ? "" : "; in ",
                        key.unit, key.fallback.empty() ? "" : "; default ", key.fallback, key.help);
  });
  return text;
}

}  // namespace fieldline
