#include <fmt/core.h>

#include <cmath>

#include "fieldline/base/text.hpp"
#include "fieldline/io/csv.hpp"

namespace fieldline {
namespace {

std::string format_cell(const Table::Cell& cell) {
  if (const double* number = std::get_if<double>(&cell))
    return std::isfinite(*number) ? fmt::format("{}", *number) : "";
  std::string text = std::get<std::string>(cell);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  return '"' + replaced(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string format_csv(const Table& table) {
  std::string text;
  const auto add_row = [&](const auto& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      text.append(i == 0 ? "" : ",").append(format_cell(cells[i]));
    text += '\n';
  };
  add_row(table.columns);
  for (const auto& row : table.rows) add_row(row);
  return text;
}

}  // namespace fieldline
