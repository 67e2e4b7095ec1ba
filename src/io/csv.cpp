// Where a table has its rows, its titles and its units.

#include "fieldline/io/csv.hpp"

#include <regex>

#include "base/units/unit_conversion.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"
#include "io/csv_cells.hpp"
#include "io/scanner.hpp"

namespace fieldline {
namespace {

using Cells = std::vector<std::string>;
using detail::is_figure;

constexpr std::size_t longest_title = 400;

/// With a blank as separator, runs of blanks and tabs part the cells. A quote within a cell is an inch.
Cells split_cells(std::string_view line, char separator) {
  Cells cells(1);
  bool is_quoted = false, has_closed = false;
  for (const char letter : line) {
    const bool is_doubled = std::exchange(has_closed, is_quoted && letter == '"');
    if (letter == '"' && (is_quoted || is_doubled || trim(cells.back()).empty())) {
      is_quoted = !is_quoted;
      if (is_doubled) cells.back() += letter;
    } else if (!is_quoted && (letter == separator || (separator == ' ' && letter == '\t'))) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  if (separator == ' ') std::erase(cells, "");
  return cells;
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

std::string first_cell(std::string_view line) {
  line = trim(line);
  const std::size_t end = line.find_first_of(",;\t|");
  return std::string(line.substr(0, end == std::string_view::npos ? line.find(' ') : end));
}

/// At least two numbers, and nothing else but their units.
bool is_data(const Cells& cells) {
  const auto is_number = [](const std::string& cell) { return detail::cell_figure(cell) && is_figure(cell); };
  return std::ranges::count_if(cells, is_number) >= 2 &&
         std::ranges::all_of(cells, [&](const std::string& cell) {
           return cell.empty() || is_number(cell) || is_common_unit(cell);
         });
}

/// At least two figures, among names or remarks, and each cell has a title.
bool is_data_under(const Cells& titles, const Cells& cells) {
  for (std::size_t column = 1; column < cells.size(); ++column)
    if (!cells[column].empty() && (column >= titles.size() || titles[column].empty())) return false;
  return std::ranges::count_if(cells, is_figure) >= 2 && std::ranges::none_of(titles, is_figure);
}

bool is_unit_cell(const std::string& cell) {
  return cell.find_first_of("([") == 0 ||
         (!cell.empty() && cell.find_first_not_of('-') == std::string::npos) || is_common_unit(cell) ||
         has_latin_unit_sign(cell);
}

class CsvReader {
 public:
  explicit CsvReader(const std::filesystem::path& path) : file_{path.string()} {
    FileScanner text(path);
    for (int number = 1; !text.rest().empty(); ++number) {
      const std::string_view raw = text.rest().substr(0, text.rest().find_first_of("\r\n"));
      if (text.line().find_first_not_of(",;\t \"") == std::string_view::npos) continue;
      if (raw.starts_with("***End_of_Header***")) rows_begin_ = count_of(lines_);  // of LabVIEW
      if (raw.starts_with(R"("","",)") && lines_.size() == 3 && lines_[0].text.starts_with(R"("TOA5")"))
        continue;
      lines_.push_back({number, std::string(raw)});
      begins_with_numbers_ = begins_with_numbers_ || parse_number(first_cell(raw));
    }
  }

  CsvFile read() && {
    const int first = find_first_row();
    for (int n = first; n < count_of(lines_); ++n)
      if (!is_comment(n))
        file_.rows.push_back({lines_[n].number, cells_at(n)});
      else
        file_.preamble.push_back(lines_[n].text);
    static const std::regex summary("totals?|sum(me)?|mean|average", std::regex::icase);
    if (file_.rows.size() > 1 && std::regex_match(file_.rows.back().cells[0].substr(0, 9), summary))
      file_.rows.pop_back();
    find_columns();
    const Cells last = first > 0 ? cells_by_column(first - 1) : Cells();
    // A comment may mention a unit, but a row of them has little else.
    const auto needed = first > 0 && is_marked(first - 1) ? count_of(last) - std::ranges::count(last, "") : 1;
    const bool has_units = std::ranges::count_if(last, is_unit_cell) >= std::max<std::ptrdiff_t>(needed, 1) &&
                           std::ranges::none_of(last, is_figure);
    const int units = has_units ? first - 1 : first;
    const int header = find_header(units);
    file_.has_titles = header >= 0 || units < first;
    if (header >= 0) take(header, &CsvFile::Column::title);
    if (units < first) take(units, header >= 0 ? &CsvFile::Column::unit : &CsvFile::Column::title);
    for (int n = 0; n < units; ++n)
      if (n != header) file_.preamble.push_back(lines_[n].text);
    if (const Cells cells = header >= 0 ? cells_at(header) : Cells();
        count_of(cells) > file_.columns.back().index + 1 && file_.separator != ' ')
      file_.preamble.push_back(join(std::span(cells).subspan(file_.columns.back().index + 1), " "));
    check_line_above(first);
    // Row numbers have no title.
    if (header >= 0 && file_.columns.front().title.empty()) file_.columns.front().has_figures = false;
    return std::move(file_);
  }

 private:
  struct Line {
    int number;
    std::string text;
  };

  /// A row may begin with a spreadsheet's error, or be called "#2" where rows have names.
  [[nodiscard]] bool is_comment(int n) const {
    const std::string start = first_cell(lines_[n].text);
    return start.starts_with('#') && !is_figure(start) &&
           (begins_with_numbers_ || std::isdigit(start[1] & 0xFF) == 0);
  }
  /// As comments, or as instruments mark their headers.
  [[nodiscard]] bool is_marked(int n) const {
    return is_comment(n) || lines_[n].text.find_first_of("*%") == 0;
  }
  [[nodiscard]] Cells cells_at(int n) const { return split_cells(lines_[n].text, file_.separator); }

  int find_first_row() {
    for (int n = rows_begin_; n < count_of(lines_); ++n)
      for (const char separator : {';', '\t', ',', ' ', '|'}) {
        file_.separator = separator;
        if (is_comment(n)) break;
        const Cells cells = cells_at(n);
        if (is_data(cells)) return n;
        for (int above = std::max(n - 3, 0); above < n; ++above)
          if ((separator != ' ' || cells_at(above).size() == cells.size()) &&
              is_data_under(cells_at(above), cells) &&
              (separator != ' ' ||
               is_data_under(cells_at(above), cells_at(std::min(n + 1, count_of(lines_) - 1)))))
            return n;
      }
    throw InputError(
        "{}: no line holds a row of plain numbers; write one row a line, such as 100,411.6, and where there "
        "is text beside them, a title above each column",
        file_.name);
  }

  void find_columns() {
    std::map<int, bool> has_figures;
    for (const CsvFile::Row& row : file_.rows)
      for (int index = 0; index < count_of(row.cells); ++index)
        if (!row.cells[index].empty() && !has_figures[index])
          has_figures[index] = is_figure(row.cells[index]);
    for (const auto& [index, has] : has_figures)
      file_.columns.push_back({.index = index, .has_figures = has});
  }

  /// One for each column, or none. Above blank-separated numbers, titles may have any separator.
  [[nodiscard]] Cells cells_by_column(int n) const {
    std::string_view text = lines_[n].text;
    if (is_marked(n) && text.find_first_of(",;") != 1) text = trim(text).substr(1);
    if (Cells cells = split_cells(replaced(text, "  ", "\t"), '\t'); file_.separator == ' ') {
      std::erase(cells, "");
      if (cells.size() == file_.columns.size()) return cells;
    }
    for (const char separator : {file_.separator == ' ' ? ';' : file_.separator, ';', '\t', ',', ' '}) {
      Cells cells = split_cells(text, separator), found;
      if (separator == ' ') cells = with_units_attached(cells);
      if (separator != file_.separator || separator == ' ') {
        if (cells.size() == file_.columns.size() && (file_.separator == ' ' || is_marked(n))) return cells;
        continue;
      }
      const auto is_past_end = [&](const auto& column) {
        return column.has_figures && column.index >= count_of(cells);
      };
      if (std::ranges::any_of(file_.columns, is_past_end)) continue;
      cells.resize(std::max(count_of(cells), file_.columns.back().index + 1));
      for (const CsvFile::Column& column : file_.columns) found.push_back(cells[column.index]);
      return found;
    }
    return {};
  }

  /// The last plain line above `end`, or else the last marked one, if it has a title for each column of
  /// figures.
  [[nodiscard]] int find_header(int end) const {
    static const std::regex statement("in|(.* )?units?(:.*)?", std::regex::icase);  // as in "all in mm"
    for (const bool marked : {false, true}) {
      int n = end - 1;
      while (n >= 0 && is_marked(n) != marked) --n;
      const Cells titles = n >= 0 ? cells_by_column(n) : Cells();
      bool is_header = !titles.empty() && std::ranges::none_of(titles, is_figure);
      for (std::size_t k = 0; is_header && k < titles.size(); ++k)
        is_header = !file_.columns[k].has_figures ||
                    (titles[k].empty() ? k == 0 && titles.size() > 2
                                       : !std::regex_match(titles[k].substr(0, 80), statement));
      if (is_header) return n;
    }
    return -1;
  }

  void take(int n, std::string CsvFile::Column::*part) {
    const Cells cells = cells_by_column(n);
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (cells[k].size() > longest_title)
        throw InputError("{}:{}: a title or unit of {} characters is past the limit of {}", file_.name,
                         lines_[n].number, cells[k].size(), longest_title);
      file_.columns[k].*part = cells[k];
    }
  }

  /// It must be neither a damaged first row nor a header of other columns.
  void check_line_above(int first) {
    int n = first - 1;
    while (n >= 0 && is_marked(n)) --n;
    if (n < 0 || (file_.has_titles && n == first - 1)) return;
    const Cells cells = cells_at(n);
    if (std::ranges::any_of(cells, is_figure) && count_of(cells) > file_.columns.back().index &&
        !file_.has_titles) {
      file_.rows = {{lines_[n].number, cells}};
      for (const CsvFile::Column& column : file_.columns)
        if (column.has_figures) (void)file_.figures_in(column);  // names a bad cell
      throw InputError("{}:{}: this row has text beside its numbers; put a title right above each column",
                       file_.name, lines_[n].number);
    }
    const auto titles = count_of(cells) - std::ranges::count(cells, "");
    if (n == first - 1 && file_.separator != ' ' && titles > 1 && titles != count_of(file_.columns) &&
        lower_case(lines_[n].text).find("unit") == std::string::npos)
      throw InputError(
          "{}:{}: the header has {} titles, but the rows have {} cells; give each column a title, and with "
          "decimal commas part the cells by semicolons",
          file_.name, lines_[n].number, titles, file_.columns.size());
  }

  CsvFile file_;
  std::vector<Line> lines_;
  int rows_begin_ = 0;  ///< at the earliest
  bool begins_with_numbers_ = false;
};

}  // namespace

CsvFile read_csv(const std::filesystem::path& path) { return CsvReader(path).read(); }

}  // namespace fieldline
