#include "fieldline/case/result.hpp"

#include <algorithm>

namespace fieldline {

Table& Result::table(const std::string& name, std::vector<std::string> columns) {
  const auto found = std::ranges::find(tables, name, &Table::name);
  return found != tables.end() ? *found : tables.emplace_back(Table{name, std::move(columns)});
}

void Result::warn(const std::string& sentence) {
  if (std::ranges::find(warnings, sentence) == warnings.end()) warnings.push_back(sentence);
}

}  // namespace fieldline
