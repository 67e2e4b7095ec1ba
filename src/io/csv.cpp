#include "fieldline/io/csv.hpp"

#include <cmath>
#include <regex>
#include <set>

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
  constexpr std::string_view typeset_minus = "\u2212";
  if (cell.starts_with(typeset_minus)) cell.replace(0, typeset_minus.size(), "-");
  std::replace(cell.begin(), cell.end(), ',', '.');
  return parse_number(cell);
}

/// A number, or what is meant as one or stands in for one: "12 Hz", "(3)", "n/a", "#DIV/0!".
bool is_figure(const std::string& cell) {
  static const std::regex start(R"([-+.(]{0,3}[0-9]|n/?a$|#(n/a|nv|[a-z0-9/]{1,12}[!?])$)",
                                std::regex::icase);
  return cell_number(cell) || std::regex_search(cell, start, std::regex_constants::match_continuous);
}

/// A row that begins with a spreadsheet's error is none.
bool is_comment(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') && !is_figure(std::string(line.substr(0, line.find_first_of(",;\t |"))));
}

/// As comments, or as instruments mark their headers.
bool is_marked(std::string_view line) {
  return is_comment(line) || line.starts_with('*') || line.starts_with('%');
}

bool is_unit(const std::string& cell) {
  static const std::regex unit(R"([(\[]?((k|m|c|u|n|µ|μ)?(hz|m|s)|in|ft|-+)[)\]]?)", std::regex::icase);
  return std::regex_match(cell, unit);
}

/// Joins each part in brackets, which may have several words, to the word before it.
Cells with_units_attached(const Cells& words) {
  Cells titles;
  bool is_open = false;
  for (const std::string& word : words) {
    const bool follows_title = !titles.empty() && titles.back().find_first_of("([") != 0;
    if (is_open || (follows_title && word.find_first_of("([") == 0))
      titles.back() += ' ' + word;
    else
      titles.push_back(word);
    if (const std::size_t last = word.find_last_of("([])"); last != std::string::npos)
      is_open = word[last] == '(' || word[last] == '[';
  }
  return titles;
}

/// Whether there are at least two numbers and nothing else.
bool is_data(Cells cells) {
  std::erase(cells, "");
  return cells.size() >= 2 &&
         std::all_of(cells.begin(), cells.end(), [](const auto& cell) { return cell_number(cell); });
}

/// Whether there are at least two figures, among names or remarks, and each cell has a title.
bool is_data_under(const Cells& titles, const Cells& cells) {
  for (std::size_t column = 0; column < cells.size(); ++column)
    if (!cells[column].empty() && (column >= titles.size() || titles[column].empty())) return false;
  return std::ranges::none_of(titles, is_figure) && std::ranges::count_if(cells, is_figure) >= 2;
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
    find_columns(first);
    NumberTable table;
    for (const Line& line : std::span(lines_).first(first)) table.preamble.push_back(line.text);
    std::size_t above = first;
    while (above > 0 && is_marked(lines_[above - 1].text)) --above;
    if (above > 0) check_line_above(lines_[above - 1], above == first);
    table.header = read_header(first, false);
    if (table.header.empty()) table.header = read_header(first, true);
    for (const Line& line : std::span(lines_).subspan(first)) {
      if (is_comment(line.text)) continue;
      table.rows.push_back(read_row(line));
      table.lines.push_back(line.number);
    }
    check_decimal_marks();
    return table;
  }

 private:
  [[nodiscard]] Cells cells_at(std::size_t index) const {
    return split_cells(lines_[index].text, separator_);
  }

  std::size_t find_first_row() {
    for (std::size_t index = 0; index < lines_.size(); ++index)
      for (const char separator : {';', '\t', ',', ' ', '|'}) {
        separator_ = separator;
        const bool may_hold_text = index > 0 && separator != ' ' && !is_comment(lines_[index].text);
        if (is_data(cells_at(index)) ||
            (may_hold_text && is_data_under(cells_at(index - 1), cells_at(index))))
          return index;
      }
    throw InputError(
        "{}: no line holds a row of plain numbers; write one row a line, such as 100,411.6, and where there "
        "is text beside them, a title above each column",
        name_);
  }

  /// A column is text where it holds some and no figure.
  void find_columns(std::size_t first) {
    const Cells pattern = cells_at(first);
    std::set<int> with_figures;
    for (std::size_t index = first; index < lines_.size(); ++index) {
      if (is_comment(lines_[index].text)) continue;
      const Cells cells = cells_at(index);
      for (int column = 0; column < count_of(cells); ++column)
        if (!cells[column].empty()) (is_figure(cells[column]) ? with_figures : text_columns_).insert(column);
    }
    for (const int column : with_figures) {
      text_columns_.erase(column);
      if (column < count_of(pattern) && !pattern[column].empty()) columns_.push_back(column);
    }
  }

  /// It must be neither a damaged first row nor a header of other columns.
  void check_line_above(const Line& line, bool is_adjacent) {
    const Cells cells = split_cells(line.text, separator_);
    if (std::ranges::any_of(cells, is_figure) && count_of(cells) > columns_.back()) {
      read_row(line);  // names a bad cell
      throw InputError("{}:{}: this row has text beside its numbers; put a title right above each column",
                       name_, line.number);
    }
    if (separator_ == ' ' || !is_adjacent) return;
    if (columns_.size() > 2 && columns_.front() == 0 && cells.front().empty() &&
        count_of(cells) > columns_.back()) {
      text_columns_.insert(0);  // row numbers
      columns_.erase(columns_.begin());
    }
    if (const std::size_t count = titles_in(cells).size(); count > 1 && count != columns_.size())
      throw InputError(
          "{}:{}: the header has {} titles, but the next row has {} numbers; fill every cell, and with "
          "decimal commas part the cells by semicolons",
          name_, line.number, count, columns_.size());
  }

  [[nodiscard]] Cells titles_in(Cells cells) const {
    for (const int column : text_columns_)
      if (column < count_of(cells)) cells[column].clear();
    std::erase(cells, "");
    return cells;
  }

  /// One for each column, or none. Above blank-separated numbers, titles may have any separator.
  [[nodiscard]] Cells titles_of(std::string_view text) const {
    if (is_marked(text)) text = trim(text).substr(1);
    for (const char separator : {';', '\t', ',', separator_}) {
      Cells titles = titles_in(split_cells(text, separator));
      if (separator == ' ') titles = with_units_attached(titles);
      if (titles.size() == columns_.size()) return titles;
    }
    return {};
  }

  /// From the last of the plain lines, or of the comments, above the numbers. A row of units joins the titles
  /// above it.
  [[nodiscard]] Cells read_header(std::size_t first, bool from_comments) const {
    Cells header;
    for (std::size_t index = first; index-- > 0;) {
      if (is_marked(lines_[index].text) != from_comments) continue;
      Cells titles = titles_of(lines_[index].text);
      if (titles.empty() || std::ranges::any_of(titles, is_figure)) break;
      const bool has_titles_above = header.empty() && std::ranges::any_of(titles, is_unit);
      for (std::size_t k = 0; k < header.size(); ++k) titles[k] += ' ' + header[k];
      header = std::move(titles);
      if (!has_titles_above) break;
    }
    return header;
  }

  std::vector<double> read_row(const Line& line) {
    const Cells cells = split_cells(line.text, separator_);
    std::vector<double> row;
    for (int column = 0; column < std::max(count_of(cells), columns_.back() + 1); ++column) {
      if (text_columns_.contains(column)) continue;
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
      note_marks(cell, column, line.number);
      row.push_back(*value);
    }
    return row;
  }

  void note_marks(const std::string& cell, int column, int line) {
    if (cell.find('.') == std::string::npos) {
      without_points_.insert(column);
    } else {
      if (point_.text.empty()) point_ = {line, cell};
      point_is_decimal_ = point_is_decimal_ || !may_be_thousands(cell, '.');
      with_points_.insert(column);
    }
    if (cell.find(',') == std::string::npos) return;
    comma_is_decimal_ = comma_is_decimal_ || !may_be_thousands(cell, ',');
    if (comma_.text.empty()) comma_ = {line, cell};
  }

  void check_decimal_marks() const {
    // Semicolons come from the spreadsheets that write 800 and 1.000 in one column.
    const auto is_mixed = [&](int column) { return without_points_.contains(column); };
    if (separator_ == ';' && !point_is_decimal_ && std::ranges::any_of(with_points_, is_mixed))
      throw InputError(
          "{}:{}: the point in '{}' may mark decimals or thousands; write it without thousands marks, or "
          "part the cells by commas",
          name_, point_.number, point_.text);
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
  std::set<int> text_columns_, with_points_, without_points_;
  bool comma_is_decimal_ = false, point_is_decimal_ = false;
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
