// Text above a table is mostly about other things, so only a few forms of words count as a statement of its
// units.

#include <regex>

#include "base/units/unit_conversion.hpp"
#include "case/tables/columns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

using Words = std::vector<std::string>;

Words matches_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern), std::sregex_token_iterator()};
}

class PreambleReader {
 public:
  PreambleReader(const CsvFile& file, const CsvFile::Column& column, std::string_view unit)
      : file_(file), column_(column), unit_(unit) {}

  void read(const std::string& whole) {
    static const std::regex mark(R"(^[\s#%*"]+|[\s,;."]+$)"), clause(R"([^,;\t]+)"),
        word(R"([^\s,;:="()\[\]]+)"),
        heading(R"((^|[^a-z])(units?|einheit(en)?|unit(é|à)s?|unidad(es)?)(_label)?(_|(?=$|[\s,;:="(\[])))",
                std::regex::icase);
    const std::string line = std::regex_replace(whole.substr(0, 400), mark, "");
    const Words cells = matches_in(line, clause), words = matches_in(line, word);
    if (read_by_column(cells, words)) return;
    static const std::regex squared(R"(\[[^\]]+\])");  // as in titles that are not one for each column
    for (const std::string& part : file_.has_titles ? Words() : matches_in(line, squared))
      if (std::ranges::none_of(words, [](const std::string& each) { return parse_number(each).has_value(); }))
        note(part.substr(1, part.size() - 2));
    if (std::smatch match; std::regex_search(line, match, heading))
      read_list(matches_in(match.suffix(), word));
    else if (std::ranges::all_of(words, is_common_unit))
      read_list(words);
    else
      for (const std::string& part : cells) read_clause(replaced(part, " and ", "\n"));
  }

  [[nodiscard]] Factor factor() const {
    const auto& found = own_.empty() ? general_ : own_;
    if (found.size() > 1)
      throw InputError(
          "the text above the table names the units {} and {}; put the right one in the column's title",
          found.begin()->second, found.rbegin()->second);
    return found.empty() ? std::nullopt : Factor(found.begin()->first);
  }

 private:
  bool note(const std::string& text, bool is_own = false) {
    const Factor found = unmarked_unit_factor(text, unit_);
    if (found) (is_own ? own_ : general_).emplace(converted(1, *found), text);
    return found.has_value();
  }

  void refuse_if_unknown(const std::string& text) const {
    if ((!is_unit(text) || mentions(text, "^ips$")) && !parse_quantity(text) &&
        !mentions(text, "si|mks|order|rows|columns|none"))
      (void)required_unit_factor(text, unit_);
  }

  /// "Unit,mm/s,m/s" above as many columns, or "Time ms Flow L/min" in place of a header.
  bool read_by_column(const Words& cells, const Words& words) {
    const std::size_t count = file_.columns.size(), place = &column_ - file_.columns.data();
    if (!file_.has_titles && words.size() == 2 * count && is_common_unit(words[1]) &&
        is_common_unit(words.back()))
      return note(words[2 * place + 1], true);
    const auto is_unit_cell = [](const std::string& cell) { return is_common_unit(trim(cell)); };
    return count > 2 && cells.size() == count && std::all_of(cells.begin() + 1, cells.end(), is_unit_cell) &&
           note(std::string(trim(cells[place])), true);
  }

  /// What follows the word "units": "mm", "in, lbf, s", "mm-kg-s" or "of length is the millimetre".
  void read_list(const Words& words) {
    bool has_unit = false;
    for (std::size_t n = 0; n < words.size(); ++n) {
      const bool is_preposition =
          words[n] == "in" && n + 1 < words.size() && unmarked_unit_factor(words[n + 1], "m");
      if (is_preposition || (n > 0 && parse_number(words[n - 1]))) continue;
      has_unit = has_unit || is_common_unit(words[n]);
      if (has_latin_unit_sign(words[n])) refuse_if_unknown(words[n]);
      if (note(words[n]) || (n + 1 < words.size() && note(words[n] + ' ' + words[n + 1]))) continue;
      for (const std::string_view part : split(words[n], '-')) has_unit = note(std::string(part)) || has_unit;
    }
    if (!has_unit && words.size() == 1) refuse_if_unknown(words[0]);
  }

  /// "All in mm", "t: ms" or "Coordinates (mm)", but not "Diameter in mm: 50", "Time of day" or "Averaging
  /// time (ms)".
  void read_clause(const std::string& text) {
    static const std::regex in(R"(\s*(?:(.*\S)\s+)?(?:in|en)\s+([^\s:=]+)\s*)", std::regex::icase),
        marked(R"(\s*(.*\S)\s*[(\[:=]\s*([^)\]:]+)[)\]]?\s*)"),
        general(
            "(all )?(all|everything|values?|data|scale|coord[a-z]*|positions?|points|lengths?|"
            "dimensions?|times?|freq[a-z]*|pressures?|speeds?|velocit[a-z]*|flow( rate)?s?|angles?|"
            "[xyz]|alle|werte|angaben|maße|zeit|koordinaten)( (is|are|given))*",
            std::regex::icase);
    for (const std::string_view part : split(text, '\n')) {
      const std::string clause(part);
      std::smatch match;
      const bool has_in = std::regex_match(clause, match, in);
      if (!has_in && !std::regex_match(clause, match, marked)) continue;
      const std::string subject = match[1], name = match[2];
      const bool is_own = !subject.empty() && lower_case(subject) == lower_case(column_.title);
      // "Sensors in yard" has a place, and "sensors in yards" or "in yd" a unit.
      const bool is_plain_unit =
          has_in && (name.size() <= 3 || name.ends_with('s') || name.find('/') != std::string::npos);
      if ((is_own || is_plain_unit || std::regex_match(subject, general)) && note(name, is_own)) continue;
      if (has_latin_unit_sign(name) || (has_in && mentions(subject, "^all|^everything")))
        refuse_if_unknown(name);
    }
  }

  const CsvFile& file_;
  const CsvFile::Column& column_;
  std::string_view unit_;
  std::map<double, std::string> own_, general_;
};

}  // namespace

Factor factor_in_preamble(const CsvFile& file, const CsvFile::Column& column, std::string_view unit) {
  PreambleReader reader(file, column, unit);
  for (const std::string& line : file.preamble) reader.read(line);
  return reader.factor();
}

}  // namespace fieldline::detail
