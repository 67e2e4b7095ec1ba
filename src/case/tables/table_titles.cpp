#include <regex>

#include "case/tables/columns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {

bool mentions(const std::string& title, const std::string& words) {
  static const std::regex hump("([a-z])([A-Z])");
  const std::regex pattern("(^|[^a-z])(" + words + ")($|[^a-z])");
  const std::string start = title.substr(0, 400);  // the search is recursive
  return std::regex_search(lower_case(start), pattern) ||
         std::regex_search(lower_case(std::regex_replace(start, hump, "$1 $2")), pattern);
}

std::string listed_titles(const CsvFile& file) {
  std::vector<std::string> titles;
  for (const CsvFile::Column& column : std::span(file.columns).first(std::min(count_of(file.columns), 20)))
    titles.push_back(file.has_titles ? '\'' + valid_utf8(column.title) + '\''
                                     : std::to_string(column.index + 1));
  return join(titles) + (file.columns.size() > titles.size() ? " and more" : "");
}

const CsvFile::Column& column_called(const CsvFile& file, const std::string& label) {
  const auto bare = [](std::string_view text) {
    return lower_case(trim(text.substr(0, text.find_first_of("([/"))));
  };
  for (const int leniency : {0, 1, 2, 3}) {
    const auto fits = [&](const CsvFile::Column& column) {
      if (leniency == 2) return std::to_string(column.index + 1) == label;
      if (leniency == 3)
        return column.has_figures &&
               (column.title.starts_with(label + '_') || column.title.starts_with(label + ' '));
      return leniency == 0 ? is_same_name(column.title, label)
                           : is_same_name(bare(column.title), lower_case(label));
    };
    const auto count = std::ranges::count_if(file.columns, fits);
    if (count == 1) return *std::ranges::find_if(file.columns, fits);
    if (count > 1)
      throw InputError("{}: {} columns are called '{}'; give the number of one", file.name, count, label);
  }
  throw InputError("{}: there is no column '{}'; there are {}", file.name, label, listed_titles(file));
}

}  // namespace fieldline::detail
