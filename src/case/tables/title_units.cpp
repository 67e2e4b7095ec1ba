#include <regex>

#include "base/units/unit_conversion.hpp"
#include "case/tables/columns.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

bool says_no_unit(const std::string& text) {
  return text.find_first_not_of("-1 ") == std::string::npos || text == "–" || lower_case(text) == "si";
}

/// A title as what stands in its outermost brackets, and the rest.
struct TitleParts {
  explicit TitleParts(const std::string& title) {
    int depth = 0;
    for (const char letter : replaced(replaced(title, "（", "("), "）", ")")) {
      const bool opens = std::string_view("([{<").find(letter) != std::string_view::npos,
                 closes = depth > 0 && std::string_view(")]}>").find(letter) != std::string_view::npos;
      if (closes) --depth;
      (depth > 0 ? bracketed.back() : bare) += depth == 0 && (opens || closes) ? ' ' : letter;
      if (opens && depth++ == 0) bracketed.emplace_back();
    }
    static const std::regex per("[ _]per[ _]");
    bare = trim(std::regex_replace(bare, per, "/"));
    for (std::string& part : bracketed) part = trim(part);
  }

  std::vector<std::string> bracketed;
  std::string bare;
};

struct Phrase {
  std::string text;
  bool is_last;
};

/// What may be a unit without brackets, the longest first. "Q_l_min" has "l/min" and "min", among others.
std::vector<Phrase> phrases_in(const std::string& title) {
  const auto is_gap = [&](std::size_t at) {
    return std::string_view(" _,:.").find(title[at]) != std::string_view::npos;
  };
  // As in PhaseDeg, but not in kHz.
  const auto is_hump = [&](std::size_t at) {
    return at > 1 && std::isupper(title[at] & 0xFF) != 0 && std::islower(title[at - 1] & 0xFF) != 0 &&
           std::isalpha(title[at - 2] & 0xFF) != 0;
  };
  std::vector<std::size_t> starts, ends;
  for (std::size_t at = 0; at < title.size(); ++at) {
    if (is_gap(at)) continue;
    const bool follows_slash =
        at > 0 && (title[at - 1] == '-' || (title[at - 1] == '/' && starts.size() == 1));
    if (at == 0 || is_gap(at - 1) || follows_slash || is_hump(at) || title[at] == '"') starts.push_back(at);
    if (at + 1 == title.size() || is_gap(at + 1)) ends.push_back(at + 1);
  }
  std::vector<Phrase> phrases;
  for (const std::size_t start : starts)
    for (const std::size_t end : ends) {
      if (end <= start || end > start + 30) continue;
      std::string text = title.substr(start, end - start);
      if (is_hump(start) && lower_case(text.substr(1)) == text.substr(1)) text = lower_case(text);
      const bool is_last = end == ends.back();
      if (!is_last && (text.size() == 1 || text == "in" || text == "min")) continue;
      phrases.push_back({replaced(text, "_", " "), is_last});
      if (const std::size_t last = text.rfind('_'); last != std::string::npos)
        phrases.push_back({replaced(text.replace(last, 1, "/"), "_", " "), is_last});
    }
  std::ranges::stable_sort(phrases, std::greater(), [](const Phrase& phrase) { return phrase.text.size(); });
  return phrases;
}

Factor factor_in_brackets(const std::string& part, std::string_view unit) {
  if (says_no_unit(part)) return std::nullopt;
  const Factor factor = unit_factor(part, unit);
  return factor || !part.starts_with("in ") ? factor : unit_factor(part.substr(3), unit);
}

Factor fitting_factor(const TitleParts& title, std::string_view unit) {
  for (const std::string& part : title.bracketed)
    if (const Factor factor = factor_in_brackets(part, unit)) return factor;
  for (const Phrase& phrase : phrases_in(title.bare))
    if (const Factor factor = unmarked_unit_factor(phrase.text, unit)) return factor;
  return std::nullopt;
}

/// As in u(t), Re(Z) and Pressure (inlet).
bool is_label(const std::string& part, const std::string& bare) {
  static const std::regex label(
      R"([tfxyz](, ?[tfxyz])*|\d+|re(al)?|im(ag[a-z]*)?|abs[a-z]*|mag[a-z]*|peak|avg|average|mean|total|static|)"
      R"(global|local|raw|measured|filtered|(in|out)(let)?( ?\d+)?|(ch|channel|pump|probe|sensor) ?\d+)",
      std::regex::icase);
  return std::regex_match(part, label) ||
         (mentions(bare, "^(re|real|im|imag|abs|arg|mag|avg)$") && !is_common_unit(part));
}

/// What stands as a unit in a title that has none that fits.
std::optional<std::string> unfit_unit(const TitleParts& title) {
  for (const std::string& part : title.bracketed)
    if (!says_no_unit(part) && !is_label(part, title.bare)) return part;
  // These have two readings, or hold at a standard pressure.
  static const std::regex doubtful("mpa|mhz|s(ccm|lpm|lm|cfm)", std::regex::icase);
  for (const auto& [text, is_last] : phrases_in(title.bare)) {
    const bool is_unit_word = text.size() > 1 && text != "in" && text != "min" &&
                              (is_common_unit(text) || std::regex_match(text, doubtful));
    if (is_last && text != title.bare && (is_unit_word || has_latin_unit_sign(text))) return text;
  }
  const std::size_t slash = title.bare.find('/');
  if (slash == std::string::npos || slash == 0) return std::nullopt;
  const std::size_t blank = title.bare.rfind(' ', slash - (slash > 1 ? 2 : 0));
  return std::string(trim(title.bare.substr((blank == std::string::npos ? slash : blank) + 1)));
}

std::string without_brackets(const std::string& cell) {
  return cell.find_first_of("([{<") == 0 ? TitleParts(cell).bracketed.front() : cell;
}

}  // namespace

bool is_titled_in(const CsvFile::Column& column, std::string_view unit) {
  return fitting_factor(TitleParts(column.title), unit) ||
         factor_in_brackets(without_brackets(column.unit), unit);
}

Factor factor_in_heading(const CsvFile::Column& column, std::string_view unit) {
  if (const std::string below = without_brackets(column.unit); !says_no_unit(below))
    return required_unit_factor(below, unit);
  const TitleParts title(column.title);
  if (const Factor factor = fitting_factor(title, unit)) return factor;
  const std::optional<std::string> unfit = unfit_unit(title);
  return unfit ? Factor(required_unit_factor(*unfit, unit)) : std::nullopt;
}

}  // namespace fieldline::detail
