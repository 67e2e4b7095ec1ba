#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace fieldline {

/// The numbers of a table that was typed, or saved by a spreadsheet or an instrument.
struct NumberTable {
  std::vector<std::string> header;  ///< empty, or a title for each column, with its unit from a row of units
  std::vector<std::string> preamble;  ///< all lines above the numbers
  std::vector<std::vector<double>> rows;
  std::vector<int> lines;  ///< of each row in the file
};

/// Cells are parted by commas, semicolons, tabs or blanks, and may be quoted. Where the separator is no
/// comma, a comma is a decimal mark. Titles above the header, `#` comments, empty rows, and columns that are
/// empty or all text are passed over. Throws InputError with the line, also for a number that has two
/// readings.
[[nodiscard]] NumberTable read_csv(const std::filesystem::path& path);

struct Table {
  using Cell = std::variant<double, std::string>;
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows = {};
};

/// Numbers keep all their digits, and NaN is an empty cell. Text that a spreadsheet would take for a
/// formula gets a leading apostrophe.
[[nodiscard]] std::string format_csv(const Table& table);

}  // namespace fieldline
