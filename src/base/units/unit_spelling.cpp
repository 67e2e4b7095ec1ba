#include "base/units/unit_spelling.hpp"

#include <fmt/core.h>

#include <map>
#include <regex>

#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

// clang-format off
/// Words that the database lacks, or takes for something else. Those in lower case hold in any case.
const std::map<std::string, std::string_view> unit_words{
    {"\"", "inch"}, {"″", "inch"}, {"zoll", "inch"}, {"'", "foot"}, {"thou", "mil"}, {"mils", "mil"},
    {"nmi", "nautical_mile"}, {"мм", "mm"}, {"см", "cm"},
    {"secs", "s"}, {"sek", "s"}, {"sekunden", "s"}, {"mins", "min"}, {"mn", "min"}, {"mN", "0.001 N"},
    {"minuten", "min"}, {"hrs", "h"}, {"stunden", "h"},
    {"deg", "degree"}, {"º", "degree"}, {"grad", "degree"}, {"rev", "circle"}, {"U", "circle"},
    {"hz", "Hz"}, {"khz", "kHz"}, {"Mhz", "MHz"}, {"MHZ", "MHz"}, {"ghz", "GHz"}, {"kv", "kV"},
    {"pa", "Pa"}, {"hpa", "hPa"}, {"kpa", "kPa"}, {"Mpa", "MPa"}, {"MPA", "MPa"}, {"psf", "lbf/ft2"},
    {"mmhg", "mm_Hg"}, {"inhg", "in_Hg"}, {"dyn", "dyne"},
    {"mph", "mile/h"}, {"kph", "km/h"}, {"fps", "ft/s"}, {"fpm", "ft/min"}, {"ips", "inch/s"},
    {"kn", "knot"}, {"kN", "1000 N"}, {"kts", "knot"}, {"g", "gravity"}, {"mg", "0.001 gravity"},
    {"gal", "gallon"}, {"gpm", "gallon/min"}, {"gph", "gallon/h"}, {"gpd", "gallon/day"},
    {"mgd", "1e6 gallon/day"}, {"lpm", "L/min"}, {"cfm", "ft3/min"}, {"cfs", "ft3/s"}, {"cmh", "m3/h"},
    {"ccm", "cm3/min"},
    {"rayl", "Pa s/m"}, {"rayls", "Pa s/m"}, {"krayl", "kPa s/m"}, {"MRayl", "MPa s/m"}, {"Mrayl", "MPa s/m"},
    {"Pas", "Pa s"}, {"mPas", "mPa s"}, {"Ns", "N s"}, {"cp", "centipoise"}, {"cst", "centistokes"}};

const std::vector<std::pair<std::string_view, std::string_view>> typeset_signs{
    {"⁻", "-"}, {"−", "-"}, {"¹", "1"}, {"²", "2"}, {"³", "3"}, {"·", " "}, {"⋅", " "}, {"\u00a0", " "},
    {"**", "^"}, {"μ", "µ"}};
// clang-format on

std::string with_known_words(const std::string& text) {
  static const std::regex word(R"([^-0-9 */.^()]+)");
  std::string known;
  std::size_t done = 0;
  for (std::sregex_iterator match(text.begin(), text.end(), word), end; match != end; ++match) {
    auto entry = unit_words.find(match->str());
    if (entry == unit_words.end()) entry = unit_words.find(lower_case(match->str()));
    if (entry == unit_words.end()) continue;
    known += fmt::format("{}({})", text.substr(done, match->position() - done), entry->second);
    done = match->position() + match->length();
  }
  return known + text.substr(done);
}

/// Of whole units that are written against the rules.
std::string by_habit(const std::string& text) {
  const auto habit = [](const char* pattern, const char* meaning) {
    return std::pair(std::regex(pattern, std::regex::icase), meaning);
  };
  static const std::array habits{
      habit(R"(([hkm]?pa|m?bar|psi) ?\(?(g|a|d|abs|gauge|rel)\)?)", "$1"),
      habit(R"((mm|cm|m|in) ?(h2o|wc|ws|wg))", "$1 gravity kg/L"),
      habit(R"((kg|lb)/(cm|in)\^?2)", "$1 gravity/$2^2"),
      habit(R"(((?:[kcmun]|µ)?m3?|(?:[mun]|µ)?l|ft3?|gal)(?:p?(s|sec|min|h|hr)|(s)-1))", "$1/$2$3"),
      habit(R"((?:us ?(?=g)|mks )(.*))", "$1"),
      habit(R"(([a-z]+)\.)", "$1")};
  for (const auto& [pattern, meaning] : habits)
    if (std::smatch match; std::regex_match(text, match, pattern)) return match.format(meaning);
  return text;
}

}  // namespace

std::vector<std::string> unit_spellings(std::string text) {
  for (const auto& [typeset, plain] : typeset_signs) text = replaced(text, typeset, plain);
  // "1 500 mm" must not become 500 mm.
  static const std::regex scale(R"(^(1/(?=\D)|(1e|10\^)-?\d+ ))"), stray(R"((^|[ */.(])[-+]?\d|@)");
  if (text.empty() || std::regex_search(std::regex_replace(text, scale, ""), stray)) return {};
  const std::string lower = lower_case(text);
  return {with_known_words(text), text, with_known_words(by_habit(text)), with_known_words(lower),
          with_known_words(by_habit(lower))};
}

}  // namespace fieldline::detail
