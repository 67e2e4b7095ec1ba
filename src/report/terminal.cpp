// Results as text.

#include <fmt/core.h>

#include "report/report.hpp"

namespace fieldline {
namespace {

constexpr std::size_t most_listed = 6;

std::string format_brief(const Json& value) {
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(value.size(), most_listed); ++i)
    items.push_back(format_brief(value[i]));
  if (value.size() > most_listed) items.push_back(fmt::format("and {} more", value.size() - most_listed));
  return fmt::format("[{}]", join(items));
}

void add_lines(std::string& text, const std::string& path, const Json& node) {
  const bool is_list_of_trees = node.is_array() && !node.empty() && node.front().is_object();
  if (!node.is_object() && !is_list_of_trees) {
    text += fmt::format("{} = {}\n", path, format_brief(node));
    return;
  }
  std::size_t shown = 0;
  for (const auto& item : node.items()) {
    if (is_list_of_trees && shown++ == most_listed) {
      text += fmt::format("{} has {} more entries in summary.json\n", path, node.size() - most_listed);
      return;
    }
    add_lines(text, path.empty() ? item.key() : fmt::format("{}.{}", path, item.key()), item.value());
  }
}

}  // namespace

std::string format_results(const Json& results) {
  std::string text;
  add_lines(text, "", results);
  return text;
}

}  // namespace fieldline
