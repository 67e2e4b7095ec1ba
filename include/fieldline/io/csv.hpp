#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace fieldline {

/// The cells of a table that was typed, or saved by a spreadsheet or an instrument.
struct CsvFile {
  struct Column {
    int index = 0;  ///< among the cells of a row
    std::string title = {};
    std::string unit = {};     ///< from a row of units
    bool has_figures = false;  ///< or else only names and remarks
  };
  struct Row {
    int line = 0;
    std::vector<std::string> cells;

    [[nodiscard]] std::string_view operator[](const Column& column) const {
      return static_cast<std::size_t>(column.index) < cells.size() ? cells[column.index] : std::string_view();
    }
  };
  struct Figure {
    double number = 0;
    std::string unit;  ///< where the cell has one
  };

  /// One for each row. Throws InputError with the line, also for a number that has two readings.
  [[nodiscard]] std::vector<Figure> figures_in(const Column& column) const;

  std::string name;
  char separator = ',';
  bool has_titles = false;
  std::vector<std::string> preamble = {};  ///< all other text, mostly above the rows
  std::vector<Column> columns = {};        ///< those that are not empty
  std::vector<Row> rows = {};
};

/// Cells are parted by commas, semicolons, tabs or blanks, and may be quoted. Comments and empty rows are
/// passed over. Throws InputError.
[[nodiscard]] CsvFile read_csv(const std::filesystem::path& path);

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
