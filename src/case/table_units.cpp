#include "case/table_units.hpp"

#include <regex>

#include "case/table_titles.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/base/unit_conversion.hpp"

namespace fieldline::detail {
namespace {

using Column = CsvFile::Column;
using Factor = std::optional<double>;

const std::string no_peak_value = "db[a-z]*|rms|normali[sz]ed|(rho|ρ)0?c0?|z0";

bool says_no_unit(const std::string& text) {
  return text.find_first_not_of("-1 ") == std::string::npos || text == "–" || lower_case(text) == "si";
}

/// The content of the outermost ones.
std::vector<std::string> in_brackets(std::string_view title) {
  std::vector<std::string> parts;
  int depth = 0;
  for (const char letter : title) {
    const bool opens = letter == '(' || letter == '[' || letter == '{';
    if (depth > 0 && (letter == ')' || letter == ']' || letter == '}')) --depth;
    if (depth > 0) parts.back() += letter;
    if (opens && depth++ == 0) parts.emplace_back();
  }
  for (std::string& part : parts) part = trim(std::string_view(part).substr(part.starts_with("in ") ? 3 : 0));
  return parts;
}

/// What may be a unit without brackets, the longest first. "Q_l_min" ends in "l/min" and in "min", among
/// others.
std::vector<std::string> endings_of(const std::string& whole) {
  static const std::regex bracketed(R"([(\[{][^)\]}]*[)\]}])"), per("[ _]per[ _]");
  const std::string title(trim(std::regex_replace(std::regex_replace(whole, bracketed, ""), per, "/")));
  std::vector<std::string> endings;
  for (std::size_t at = 0; at < title.size(); ++at) {
    const bool is_hump =
        at > 0 && std::islower(title[at - 1] & 0xFF) != 0 && std::isupper(title[at] & 0xFF) != 0;
    if (at > 0 && !is_hump && std::string_view(" _/,:-.").find(title[at - 1]) == std::string_view::npos)
      continue;
    std::string ending(trim(title.substr(at)));
    if (is_hump && lower_case(ending.substr(1)) == ending.substr(1)) ending = lower_case(ending);
    endings.push_back(replaced(ending, "_", " "));
    if (const std::size_t last = ending.rfind('_'); last != std::string::npos)
      endings.push_back(replaced(ending.replace(last, 1, "/"), "_", " "));
  }
  return endings;
}

Factor fitting_factor(const std::string& title, std::string_view unit) {
  for (const std::string& part : in_brackets(title))
    if (const Factor factor = says_no_unit(part) ? Factor() : unit_factor(part, unit)) return factor;
  for (const std::string& ending : endings_of(title))
    if (const Factor factor = unmarked_unit_factor(ending, unit)) return factor;
  return std::nullopt;
}

/// Refuses what stands as a unit in a title, but is not one for this column.
Factor factor_in_title(const std::string& title, std::string_view unit) {
  static const std::regex label(
      "[a-z](_?[a-z0-9])?|[tfxyz](, ?[tfxyz])*|re(al)?|im(ag[a-z]*)?|abs|mag[a-z]*|peak|\\d+",
      std::regex::icase);  // as in Re(Z) and u(t)
  if (const Factor factor = fitting_factor(title, unit)) return factor;
  for (const std::string& part : in_brackets(title)) {
    const bool is_operand =
        mentions(title.substr(0, title.find('(')), "re|real|im|imag|abs|arg|mag|phase|angle") &&
        title.find(" (") == std::string::npos;
    const bool is_label =
        std::regex_match(part, label) &&
        (part.size() > 2 || (is_operand && !is_common_unit(part)) || mentions(part, "[tfxyz]|re|im|\\d+"));
    if (!says_no_unit(part) && !is_label) return required_unit_factor(part, unit);
  }
  const std::vector<std::string> endings = endings_of(title);
  for (std::size_t n = 1; n < endings.size(); ++n)
    if (const std::string& ending = endings[n];
        (ending.size() > 1 && ending != "in" && ending != "min" && is_common_unit(ending)) ||
        (ending.size() < 6 && valid_utf8(ending.substr(0, 1)) != ending.substr(0, 1) &&
         valid_utf8(ending) != ending))
      return required_unit_factor(ending, unit);
  if (const std::size_t slash = endings.empty() ? 0 : endings[0].find('/'); slash + 1 > 1) {
    const std::size_t blank = endings[0].rfind(' ', slash - (slash > 1 ? 2 : 0));
    return required_unit_factor(trim(endings[0].substr((blank == std::string::npos ? slash : blank) + 1)),
                                unit);
  }
  return std::nullopt;
}

std::string without_brackets(const std::string& cell) {
  return cell.find_first_of("([{") == 0 ? in_brackets(cell).front() : cell;
}

/// The one that gives this column's units: that of its name, or the nearest on its right, or on its left.
const Column* unit_column_of(const CsvFile& file, const Column& column, std::string_view unit) {
  std::multimap<int, const Column*> by_distance;
  for (const Column& other : file.columns) {
    if (other.has_figures) continue;
    const auto is_unit_row = [&](const CsvFile::Row& row) {
      return row[other].empty() || is_common_unit(row[other]);
    };
    const bool is_titled = mentions(other.title, "units?|uom|einheit");
    if (!is_titled && !std::ranges::all_of(file.rows, is_unit_row)) continue;
    const std::string_view first = (*std::ranges::find_if(
        file.rows, [&](const CsvFile::Row& row) { return !row[other].empty(); }))[other];
    const bool is_own = is_titled && !column.title.empty() && other.title.starts_with(column.title);
    const int distance = other.index - column.index;
    // One that does not fit is another column's, unless it can be no other's.
    if (unit_factor(first, unit) || (is_titled && (is_own || !is_unit(first) ||
                                                   (distance == 1 && &other == &file.columns.back() &&
                                                    &column != &file.columns.front()))))
      by_distance.emplace(is_own ? 0 : distance > 0 ? distance : count_of(file.columns) - distance, &other);
  }
  return by_distance.empty() ? nullptr : by_distance.begin()->second;
}

/// "Length unit,mm", "all in mm" or "Coordinates (mm)", but not "Diameter in mm: 50".
Factor factor_in_preamble(const CsvFile& file, const Column& column, std::string_view unit) {
  static const std::regex word(R"re([:=(\[]|[^\s,;"#%:=()\[\]]+)re"), link(R"([:=(\[]|in|is|are|of)"),
      subject(
          "all|everything|values?|data|coord[a-z]*|positions?|points|lengths?|dimensions?|times?|freq[a-z]*|"
          "pressures?|speeds?|velocit[a-z]*|flow|rates?|angles?");
  std::map<bool, std::map<double, std::string>> stated;  // by whether it names this column
  for (const std::string& whole : file.preamble) {
    const std::string line = whole.substr(0, 400);
    std::vector<std::string> words{""};
    std::copy(std::sregex_token_iterator(line.begin(), line.end(), word), {}, std::back_inserter(words));
    for (std::string& each : words)
      if (each.ends_with('.')) each.pop_back();
    const bool has_only_units = std::all_of(words.begin() + 1, words.end(), is_common_unit);
    words.resize(words.size() + 3);
    for (std::size_t at = 1; at + 3 < words.size(); ++at) {
      std::size_t before = at - 1;
      while (before > 0 && std::regex_match(words[before], link)) --before;
      const std::string topic = lower_case(words[before]),
                        &next = words[words[at + 1].find_first_of(":=") == 0 ? at + 2 : at + 1];
      if ((parse_quantity(topic) && before + 1 == at) || parse_quantity(next)) continue;
      const bool is_own = !topic.empty() && topic == lower_case(column.title);
      const bool is_announced = topic.ends_with("unit") || topic.ends_with("units") ||
                                (before + 1 < at && (is_own || std::regex_match(topic, subject)));
      const bool is_likely =
          is_announced || has_only_units || words[at - 1] == "in" || words[at - 1].find_first_of("([") == 0 ||
          (!file.has_titles && words[at].size() > 1 && words[at].size() < 6 && words[at] != "in");
      if (!is_likely ||
          (std::regex_match(words[at], link) && !next.empty() && !has_only_units && next != "and"))
        continue;
      Factor factor = next.empty() ? Factor() : unmarked_unit_factor(words[at] + ' ' + next, unit);
      if (!factor) factor = unmarked_unit_factor(words[at], unit);
      const bool is_sole_claim = is_announced && next.empty() && words[at - 1].find_first_of(":=") != 0;
      const bool ends_unit_line = next.empty() && (topic.ends_with("unit") || topic.ends_with("units"));
      if (!factor && (is_sole_claim || ends_unit_line) && !says_no_unit(words[at]) &&
          !parse_quantity(words[at]) && !is_unit(words[at]) && !mentions(words[at], "si|order|rows|columns"))
        factor = required_unit_factor(words[at], unit);
      if (factor) stated[is_own].emplace(converted(1, *factor), words[at]);
    }
  }
  if (stated.empty()) return std::nullopt;
  const auto& found = stated.rbegin()->second;
  if (found.size() > 1)
    throw InputError(
        "the text above the table names the units {} and {}; put the right one in the column's title",
        found.begin()->second, found.rbegin()->second);
  return found.begin()->first;
}

Factor factor_of_column(const CsvFile& file, const Column& column, std::string_view unit) {
  if (mentions(column.title + ' ' + column.unit, no_peak_value) ||
      (!file.has_titles && mentions(join(file.preamble), no_peak_value)))
    throw InputError("it is a level, an RMS value or normalised; convert it to a peak value in the SI unit");
  const std::string below = without_brackets(column.unit);
  if (says_no_unit(below)) return factor_in_title(column.title, unit);
  return required_unit_factor(below, unit);
}

}  // namespace

bool is_titled_in(const Column& column, std::string_view unit) {
  return fitting_factor(column.title, unit) ||
         (!column.unit.empty() && unit_factor(without_brackets(column.unit), unit));
}

ColumnNumbers numbers_in(const CsvFile& file, const Column& column, std::string_view unit) {
  const std::vector<CsvFile::Figure> figures = file.figures_in(column);
  const std::string name = column.title.empty() ? fmt::format("column {}", column.index + 1)
                                                : fmt::format("the column '{}'", valid_utf8(column.title));
  const std::string place = file.name + ": " + name;
  const Factor titled = with_place(place, [&] { return factor_of_column(file, column, unit); });
  const Column* const units = unit_column_of(file, column, unit);
  const bool has_cell_units =
      std::ranges::any_of(figures, [](const auto& figure) { return !figure.unit.empty(); });
  const Factor common = titled || units != nullptr
                            ? titled
                            : with_place(place, [&] { return factor_in_preamble(file, column, unit); });

  ColumnNumbers numbers{{}, common || units != nullptr || has_cell_units};
  for (std::size_t n = 0; n < figures.size(); ++n) {
    const std::string_view own =
        figures[n].unit.empty() && units != nullptr ? file.rows[n][*units] : figures[n].unit;
    const auto row_place = [&] { return fmt::format("{}:{}: {}", file.name, file.rows[n].line, name); };
    Factor factor = own.empty() ? common : unit_factor(own, unit);
    if (!factor && !own.empty())
      factor = titled && figures[n].unit.empty()
                   ? titled
                   : with_place(row_place(), [&] { return Factor(required_unit_factor(own, unit)); });
    if (!factor && numbers.has_unit && figures[n].number != 0)
      throw InputError("{} has a unit in other rows, but not here; add it", row_place());
    if (titled && std::abs(*factor / *titled - 1) > 1e-9)
      throw InputError("{} has the unit '{}' here, but another in its title; remove one", row_place(), own);
    numbers.values.push_back(converted(figures[n].number, factor.value_or(1)));
    numbers.is_converted = numbers.is_converted || factor.value_or(1) != 1;
  }
  return numbers;
}

void require_units_alike(const CsvFile& file, const std::vector<ColumnNumbers>& parts) {
  if (std::ranges::any_of(parts, &ColumnNumbers::is_converted) &&
      !std::ranges::all_of(parts, &ColumnNumbers::has_unit))
    throw InputError("{}: of the columns {}, only some give their unit; add it to the others", file.name,
                     listed_titles(file));
}

}  // namespace fieldline::detail
