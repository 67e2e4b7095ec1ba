#include "io/csv_cells.hpp"

#include <cmath>
#include <regex>

#include "base/units/unit_conversion.hpp"
#include "fieldline/base/text.hpp"
#include "io/scanner.hpp"

namespace fieldline {
namespace {

/// "1,234" and "1.234": a whole number with a thousands mark reads the same.
bool may_be_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  cell = cell.substr(0, cell.find_first_not_of("0123456789.,eE"));
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
         cell.find_first_of("eE") == std::string_view::npos;
}

/// How some columns use a comma or a point.
struct MarkUse {
  MarkUse(const CsvFile& file, std::span<const CsvFile::Column> columns, char mark) {
    for (const CsvFile::Column& column : columns)
      for (const CsvFile::Row& row : column.has_figures ? std::span(file.rows) : std::span<CsvFile::Row>()) {
        const std::string_view cell = row[column];
        if (cell.substr(0, cell.find_first_not_of("0123456789.,+-−")).find(mark) == std::string_view::npos) {
          is_everywhere = false;
          continue;
        }
        if (line == 0) {
          line = row.line;
          first = excerpt(cell);
        }
        is_decimal = is_decimal || !may_be_thousands(cell, mark);
      }
  }

  int line = 0;
  std::string first;
  bool is_decimal = false, is_everywhere = true;
};

/// The other columns may settle what a mark means.
void check_decimal_marks(const CsvFile& file, const CsvFile::Column& column) {
  const MarkUse comma(file, {&column, 1}, ','), point(file, {&column, 1}, '.');
  if (comma.line == 0 && (point.line == 0 || point.is_decimal)) return;
  const MarkUse any_comma(file, file.columns, ','), any_point(file, file.columns, '.');
  // Semicolons come from the spreadsheets that write 800 and 1.000 in one column.
  if (file.separator == ';' && point.line > 0 && !point.is_everywhere && !any_point.is_decimal)
    throw InputError(
        "{}:{}: the point in '{}' may mark decimals or thousands; write it without thousands marks, or "
        "part the cells by commas",
        file.name, point.line, point.first);
  if (any_comma.line > 0 && any_point.line > 0)
    throw InputError(
        "{}:{}: '{}' has a comma, but '{}' on line {} has a point, so one may mark thousands; write "
        "numbers without thousands marks",
        file.name, any_comma.line, any_comma.first, any_point.first, any_point.line);
  if (comma.line > 0 && !any_comma.is_decimal)
    throw InputError(
        "{}:{}: the comma in '{}' may mark decimals or thousands; write it with a decimal point or no mark",
        file.name, comma.line, comma.first);
}

}  // namespace

std::optional<CsvFile::Figure> detail::cell_figure(std::string cell) {
  constexpr std::string_view typeset_minus = "\u2212";
  if (cell.starts_with(typeset_minus)) cell.replace(0, typeset_minus.size(), "-");
  std::ranges::replace(cell, ',', '.');
  const auto quantity = parse_quantity(cell);
  return quantity ? std::optional(CsvFile::Figure{quantity->number, std::string(quantity->unit)})
                  : std::nullopt;
}

bool detail::is_figure(const std::string& cell) {
  const auto figure = cell_figure(cell);
  if (figure && figure->unit.empty()) return true;
  if (cell.size() > 60 || cell.find_first_of("0123456789-+.(#nN\xE2") != 0) return false;
  static const std::regex ordinal(R"(\d+(st|nd|rd|th)\b.*)"),
      date(R"(\d+([-/.])\d+\1\d{1,2}(\d\d)?(\D.*)?|.*\d:\d.*)"),
      stand_in(R"([-+.(]{0,3}\d[^a-z]*|n/?a|#(n/a|nv|[a-z0-9/]{1,12}[!?]))", std::regex::icase);
  if (std::regex_match(cell, ordinal) || std::regex_match(cell, date)) return false;
  return std::regex_match(cell, stand_in) ||
         (figure && (is_common_unit(figure->unit) || is_unit(figure->unit)));
}

std::vector<CsvFile::Figure> CsvFile::figures_in(const Column& column) const {
  std::vector<Figure> figures;
  figures.reserve(rows.size());
  for (const Row& row : rows) {
    if (row[column].empty())
      throw InputError("{}:{}: this row has no number in column {}; fill or remove it", name, row.line,
                       column.index + 1);
    auto figure = detail::cell_figure(std::string(row[column]));
    if (!figure || !std::isfinite(figure->number))
      throw InputError("{}:{}: '{}' is not a finite number; write one, without thousands marks", name,
                       row.line, excerpt(row[column]));
    figures.push_back(std::move(*figure));
  }
  check_decimal_marks(*this, column);
  return figures;
}

}  // namespace fieldline
