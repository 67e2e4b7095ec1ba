// Results as text.

#include <fmt/core.h>

#include "case/errors.hpp"
#include "report/report.hpp"

namespace fieldline {
namespace {

constexpr std::size_t most_listed = 6;

std::string format_with_error(double value, double error) {
  const Rounded shown(value, error);
  const double size = std::max(std::abs(shown.value), shown.error);
  if (size >= 1e-3 && size < 1e6)
    return fmt::format("{0:.{2}f} ± {1:.{2}f}", shown.value, shown.error, std::max(0, -shown.last_place));
  const int decimals =
      static_cast<int>(std::floor(std::log10(std::abs(shown.value) + shown.error / 1e3) + 1e-12)) -
      shown.last_place;
  return fmt::format("{} ± {:.1e}",
                     shown.value == 0 ? "0" : fmt::format("{:.{}e}", shown.value, std::max(decimals, 0)),
                     shown.error);
}

std::string format_brief(const Json& value, const Json& error) {
  if (value.is_number_float() && largest_in(error) > 0) return format_with_error(value, error);
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(value.size(), most_listed); ++i)
    items.push_back(format_brief(value[i], child_of(error, "", i)));
  if (value.size() > most_listed) items.push_back(fmt::format("and {} more", value.size() - most_listed));
  return fmt::format("[{}]", join(items));
}

void add_lines(std::string& text, const std::string& path, const Json& node, const Json& errors) {
  const bool is_list_of_trees = node.is_array() && !node.empty() && node.front().is_object();
  if (!node.is_object() && !is_list_of_trees) {
    text += fmt::format("{} = {}\n", path, format_brief(node, errors));
    return;
  }
  std::size_t shown = 0;
  for (const auto& item : node.items()) {
    if (is_list_of_trees && shown == most_listed) {
      text += fmt::format("{} has {} more entries in summary.json\n", path, node.size() - most_listed);
      return;
    }
    add_lines(text, path.empty() ? item.key() : fmt::format("{}.{}", path, item.key()), item.value(),
              child_of(errors, item.key(), shown++));
  }
}

}  // namespace

std::string format_results(const Json& results, const Json& errors) {
  std::string text;
  add_lines(text, "", results, errors);
  return text;
}

}  // namespace fieldline
