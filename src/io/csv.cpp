#include "fieldline/io/csv.hpp"

#include <cmath>
#include <iterator>

#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"
#include "io/scanner.hpp"

namespace fieldline {
namespace {

using Cells = std::vector<std::string>;

/// With a blank as separator, runs of blanks and tabs part the cells.
Cells split_cells(std::string_view line, char separator) {
  Cells cells(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"')
      is_quoted = !is_quoted;
    else if (!is_quoted && (letter == separator || (separator == ' ' && letter == '\t')))
      cells.emplace_back();
    else
      cells.back() += letter;
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

std::optional<double> cell_number(std::string cell) {
  std::replace(cell.begin(), cell.end(), ',', '.');
  return parse_number(cell);
}

/// Whether there are at least two numbers and nothing else.
bool is_data(Cells cells) {
  std::erase(cells, "");
  return cells.size() >= 2 &&
         std::all_of(cells.begin(), cells.end(), [](const auto& cell) { return cell_number(cell); });
}

/// "1,234" and "1.234": a whole number with a thousands mark reads the same.
bool may_be_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
         cell.find_first_of("eE") == std::string_view::npos;
}

struct Line {
  int number;
  std::string text;
};

class CsvReader {
 public:
  explicit CsvReader(const std::filesystem::path& path) : name_(path.string()) {
    Scanner file(path);
    for (int number = 1; !file.rest().empty(); ++number) {
      const std::string_view raw = file.rest().substr(0, file.rest().find_first_of("\r\n"));
      if (file.line().find_first_not_of(",;\t \"") != std::string_view::npos)
        lines_.push_back({number, std::string(raw)});
    }
  }

  NumberTable read() {
    const std::size_t first = find_first_row();
    const Cells pattern = split_cells(lines_[first].text, separator_);
    for (int column = 0; column < count_of(pattern); ++column)
      if (!pattern[column].empty()) columns_.push_back(column);
    NumberTable table;
    if (first > 0) table.header = read_header(lines_[first - 1]);
    for (const Line& line : std::span(lines_).subspan(first)) {
      if (trim(line.text).starts_with('#')) continue;
      table.rows.push_back(read_row(line));
      table.lines.push_back(line.number);
    }
    check_decimal_marks();
    return table;
  }

 private:
  std::size_t find_first_row() {
    for (std::size_t index = 0; index < lines_.size(); ++index)
      for (const char separator : {';', '\t', ',', ' ', '|'})
        if (is_data(split_cells(lines_[index].text, separator))) {
          separator_ = separator;
          return index;
        }
    throw InputError("{}: no line holds a row of numbers; write one row a line, such as 100,411.6", name_);
  }

  /// The line above the numbers: a title for each column, or else a title of the table.
  Cells read_header(const Line& line) {
    std::string_view text = line.text;
    const bool is_comment = text.starts_with('#') || text.starts_with('*') || text.starts_with('%');
    if (is_comment) text.remove_prefix(1);
    const Cells cells = split_cells(text, separator_);
    const auto starts_as_number = [](const std::string& cell) {
      return cell_number(cell.substr(0, cell.find(' ')));
    };
    if (!is_comment && std::any_of(cells.begin(), cells.end(), starts_as_number) &&
        count_of(cells) > columns_.back())
      read_row(line);
    Cells titles;
    for (const int column : columns_)
      if (column < count_of(cells) && !cells[column].empty()) titles.push_back(cells[column]);
    const auto filled =
        std::count_if(cells.begin(), cells.end(), [](const auto& cell) { return !cell.empty(); });
    if (!is_comment && separator_ != ' ' && filled > 1 && filled != count_of(columns_))
      throw InputError(
          "{}:{}: the header has {} titles, but the next row has {} numbers; fill every cell, and with "
          "decimal commas part the cells by semicolons",
          name_, line.number, filled, columns_.size());
    return filled == count_of(columns_) && titles.size() == columns_.size() ? titles : Cells();
  }

  std::vector<double> read_row(const Line& line) {
    const Cells cells = split_cells(line.text, separator_);
    std::vector<double> row;
    for (int column = 0; column < std::max(count_of(cells), columns_.back() + 1); ++column) {
      const std::string cell = column < count_of(cells) ? cells[column] : "";
      const bool is_wanted = std::binary_search(columns_.begin(), columns_.end(), column);
      if (is_wanted == cell.empty())
        throw InputError("{}:{}: this row does not have the {} numbers of the first row; fill or remove it",
                         name_, line.number, columns_.size());
      if (!is_wanted) continue;
      const auto value = cell_number(cell);
      if (!value || !std::isfinite(*value))
        throw InputError("{}:{}: '{}' is not a finite number; write it without unit or thousands marks",
                         name_, line.number, excerpt(cell));
      note_marks(cell, line.number);
      row.push_back(*value);
    }
    return row;
  }

  void note_marks(const std::string& cell, int line) {
    if (cell.find('.') != std::string::npos && point_.text.empty()) point_ = {line, cell};
    if (cell.find(',') == std::string::npos) return;
    comma_is_decimal_ = comma_is_decimal_ || !may_be_thousands(cell, ',');
    if (comma_.text.empty()) comma_ = {line, cell};
  }

  void check_decimal_marks() const {
    if (comma_.text.empty()) return;
    if (!point_.text.empty())
      throw InputError(
          "{}:{}: '{}' has a comma, but '{}' on line {} has a point, so one may mark thousands; write "
          "numbers without thousands marks",
          name_, comma_.number, comma_.text, point_.text, point_.number);
    if (!comma_is_decimal_)
      throw InputError(
          "{}:{}: the comma in '{}' may mark decimals or thousands; write it with a decimal point or no mark",
          name_, comma_.number, comma_.text);
  }

  std::string name_;
  std::vector<Line> lines_;
  char separator_ = ',';
  std::vector<int> columns_;  ///< those that hold numbers
  Line point_{}, comma_{};    ///< the first cell with each mark
  bool comma_is_decimal_ = false;
};

std::string format_cell(const Table::Cell& cell) {
  if (const double* number = std::get_if<double>(&cell))
    return std::isfinite(*number) ? fmt::format("{}", *number) : "";
  std::string text = std::get<std::string>(cell);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

NumberTable read_csv(const std::filesystem::path& path) { return CsvReader(path).read(); }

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
