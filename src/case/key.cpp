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
    return fmt::format("number or \"{}\"", key.choices[0]);
  if (key.kind == KeyKind::numbers && !key.members.empty()) return names[static_cast<int>(KeyKind::sweep)];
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

void for_each_key(const KeyList& keys, const std::string& parent,
                  const std::function<void(const std::string&, const KeySpec&)>& visit) {
  for (const KeySpec* key : keys) {
    const std::string path = detail::child_path(parent, key->name);
    visit(path, *key);
    if (key->kind != KeyKind::value && key->kind != KeyKind::vector)
      for_each_key(detail::members_of(*key), path, visit);
  }
}

}  // namespace

KeyList operator+(KeyList first, const KeyList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string format_key_table(const KeyList& keys) {
  std::string text = "| Key | Type | Unit | Default | Meaning |\n|---|---|---|---|---|\n";
  for_each_key(keys, "", [&](const std::string& path, const KeySpec& key) {
    text += fmt::format("| `{}` | {} | {} | {} | {} |\n", path, type_of(key), key.unit,
                        key.fallback.empty() ? "" : fmt::format("`{}`", key.fallback), key.help);
  });
  return text;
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
