#include "fieldline/base/unit_conversion.hpp"

#include <sys/mman.h>
#include <udunits2.h>
#include <unistd.h>

#include <charconv>
#include <clocale>
#include <map>
#include <mutex>
#include <regex>

#include "embedded.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

constexpr std::size_t longest_unit = 60;

/// Spellings that the database lacks, or takes for something else. Those in lower case hold in any case.
const std::map<std::string, std::string_view> unit_spellings{{"\"", "inch"},
                                                             {"'", "foot"},
                                                             {"″", "inch"},
                                                             {"thou", "mil"},
                                                             {"mils", "mil"},
                                                             {"nmi", "nautical_mile"},
                                                             {"secs", "s"},
                                                             {"mins", "min"},
                                                             {"hrs", "h"},
                                                             {"deg", "degree"},
                                                             {"º", "degree"},
                                                             {"rev", "circle"},
                                                             {"hz", "Hz"},
                                                             {"khz", "kHz"},
                                                             {"Mhz", "MHz"},
                                                             {"MHZ", "MHz"},
                                                             {"ghz", "GHz"},
                                                             {"kv", "kV"},
                                                             {"pa", "Pa"},
                                                             {"hpa", "hPa"},
                                                             {"kpa", "kPa"},
                                                             {"Mpa", "MPa"},
                                                             {"MPA", "MPa"},
                                                             {"psia", "psi"},
                                                             {"psig", "psi"},
                                                             {"bara", "bar"},
                                                             {"barg", "bar"},
                                                             {"mmh2o", "0.1 cm_H2O"},
                                                             {"cmh2o", "cm_H2O"},
                                                             {"inh2o", "2.54 cm_H2O"},
                                                             {"mmhg", "mm_Hg"},
                                                             {"inhg", "in_Hg"},
                                                             {"dyn", "dyne"},
                                                             {"mph", "mile/h"},
                                                             {"kph", "km/h"},
                                                             {"kmh", "km/h"},
                                                             {"mps", "m/s"},
                                                             {"fps", "ft/s"},
                                                             {"kn", "knot"},
                                                             {"kN", "1000 N"},
                                                             {"kts", "knot"},
                                                             {"g", "gravity"},
                                                             {"mg", "0.001 gravity"},
                                                             {"gal", "gallon"},
                                                             {"gpm", "gallon/min"},
                                                             {"gph", "gallon/h"},
                                                             {"lpm", "L/min"},
                                                             {"lph", "L/h"},
                                                             {"lps", "L/s"},
                                                             {"cfm", "ft3/min"},
                                                             {"cfs", "ft3/s"},
                                                             {"rayl", "Pa s/m"},
                                                             {"rayls", "Pa s/m"},
                                                             {"krayl", "kPa s/m"},
                                                             {"MRayl", "MPa s/m"},
                                                             {"Mrayl", "MPa s/m"},
                                                             {"Pas", "Pa s"},
                                                             {"mPas", "mPa s"},
                                                             {"Ns", "N s"},
                                                             {"cp", "centipoise"}};

/// With plain signs, and if asked for with the spellings above. Empty where a number stands among the units,
/// as "1 500 mm" must not become 500 mm.
std::string in_udunits_syntax(std::string text, bool is_respelled) {
  for (const auto& [typeset, plain] : {std::pair{"⁻", "-"},
                                       {"−", "-"},
                                       {"¹", "1"},
                                       {"²", "2"},
                                       {"³", "3"},
                                       {"·", " "},
                                       {"⋅", " "},
                                       {"\u00a0", " "},
                                       {"**", "^"},
                                       {"μ", "µ"}})
    text = replaced(text, typeset, plain);
  static const std::regex scale(R"(^(1/(?=\D)|(1e|10\^)-?\d+ ))"), stray(R"((^|[ */.(])[-+]?\d|@)"),
      word(R"([A-Za-z]*[Hh]2[Oo]|[^-0-9 */.^()]+)");
  if (std::regex_search(std::regex_replace(text, scale, ""), stray)) return {};
  if (!is_respelled) return text;
  std::string respelled;
  std::size_t done = 0;
  for (std::sregex_iterator match(text.begin(), text.end(), word), end; match != end; ++match) {
    auto spelling = unit_spellings.find(match->str());
    if (spelling == unit_spellings.end()) spelling = unit_spellings.find(lower_case(match->str()));
    if (spelling == unit_spellings.end()) continue;
    respelled += fmt::format("{}({})", text.substr(done, match->position() - done), spelling->second);
    done = match->position() + match->length();
  }
  return respelled + text.substr(done);
}

/// The library is not safe for threads, and reads numbers by the locale.
class UnitSystem {
 public:
  using Unit = std::unique_ptr<ut_unit, void (*)(ut_unit*)>;

  UnitSystem() : lock_(mutex()), outer_locale_(uselocale(plain_locale())) {}
  UnitSystem(const UnitSystem&) = delete;
  UnitSystem& operator=(const UnitSystem&) = delete;
  ~UnitSystem() { uselocale(outer_locale_); }

  /// Of a text as people write it, the most literal first.
  [[nodiscard]] std::vector<Unit> readings(std::string_view given) const {
    const std::string text(trim(given));
    std::vector<Unit> units;
    if (text.size() > longest_unit || valid_utf8(text) != text) return units;
    for (const std::string& spelled : {in_udunits_syntax(text, true), in_udunits_syntax(text, false),
                                       in_udunits_syntax(lower_case(text), true)})
      if (Unit unit = parse(spelled); unit && !spelled.empty()) units.push_back(std::move(unit));
    return units;
  }

  [[nodiscard]] std::optional<double> factor(const Unit& from, std::string_view to) const {
    const Unit target = parse(to.empty() ? "1" : std::string(to));
    const Unit ratio(target ? ut_divide(from.get(), target.get()) : nullptr, ut_free);
    if (!ratio || ut_is_dimensionless(ratio.get()) == 0) return std::nullopt;
    std::array<char, 128> definition{};  // such as "0.001 1", or "6.28 rad"
    ut_format(ratio.get(), definition.data(), definition.size() - 1, UT_ASCII | UT_DEFINITION);
    const std::string_view text = definition.data();
    const bool is_angular = to == "Hz" && text.ends_with("rad");
    if (!is_angular && text.find("rad") != std::string_view::npos) return std::nullopt;
    const std::unique_ptr<cv_converter, void (*)(cv_converter*)> converter(
        ut_get_converter(ratio.get(), parse("1").get()), cv_free);
    if (!converter) return std::nullopt;
    return cv_convert_double(converter.get(), 1) / (is_angular ? 2 * pi : 1);
  }

 private:
  static std::mutex& mutex() {
    static std::mutex only;
    return only;
  }
  static locale_t plain_locale() {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    return plain;
  }

  /// The database is compiled in, so that the program needs no files. The library reads it only from one.
  static ut_system* load() {
    std::string xml = "<?xml version=\"1.0\" encoding=\"US-ASCII\"?><unit-system>";
    for (const auto& [name, text] : unit_database_files()) {
      const std::size_t first = text.find("<unit-system>") + std::string_view("<unit-system>").size();
      xml += text.substr(first, text.rfind("</unit-system>") - first);
    }
    xml += "</unit-system>";
    ut_set_error_message_handler(ut_ignore);
    const int file = memfd_create("units", MFD_CLOEXEC);
    ut_system* const system = write(file, xml.data(), xml.size()) == std::ssize(xml)
                                  ? ut_read_xml(fmt::format("/proc/self/fd/{}", file).c_str())
                                  : nullptr;
    close(file);
    if (system == nullptr) throw RunError("the database of units cannot be loaded; check `ulimit -f`");
    return system;
  }

  [[nodiscard]] static Unit parse(const std::string& text) {
    static ut_system* const system = load();
    return {ut_parse(system, text.c_str(), UT_UTF8), ut_free};
  }

  std::scoped_lock<std::mutex> lock_;
  locale_t outer_locale_;
};

}  // namespace

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  if (from.size() > longest_unit) return std::nullopt;
  // A table may give its unit in each of a million rows.
  thread_local std::map<std::pair<std::string, std::string>, std::optional<double>> known;
  const auto [entry, is_new] = known.try_emplace({std::string(from), std::string(to)});
  if (!is_new) return entry->second;
  const UnitSystem system;
  for (const UnitSystem::Unit& unit : system.readings(from))
    if (!entry->second) entry->second = system.factor(unit, to);
  return entry->second;
}

bool is_unit(std::string_view text) { return !UnitSystem().readings(text).empty(); }

double required_unit_factor(std::string_view from, std::string_view to) {
  if (const auto factor = unit_factor(from, to)) return *factor;
  const std::string name = valid_utf8(shortened(from, longest_unit));
  if (from.size() > longest_unit)
    throw InputError("the unit '{}...' is past the limit of {} characters", name, longest_unit);
  if (name != from)
    throw InputError(
        "the unit '{}' has bytes that are not UTF-8; save the file as UTF-8, or write u for µ, deg "
        "for ° and ^3 for ³",
        name);
  if (to.empty()) throw InputError("this is a plain number, so it cannot have the unit '{}'", name);
  if (is_unit(from)) throw InputError("the unit '{}' does not measure what {} does", name, to);
  throw InputError("the unit '{}' is unknown; use {} or another usual one", name, to);
}

std::optional<double> unmarked_unit_factor(std::string_view word, std::string_view to) {
  static const std::regex ordinary(
      "[a-cefi-ln-rt-z]|as|at|am|point|rotation|turn|circle|cycle|rod|chain|grade|"
      "gravity|force|water|shake|pole|hg|ms[.]",
      std::regex::icase);
  if (word.size() > longest_unit || std::regex_match(word.begin(), word.end(), ordinary)) return std::nullopt;
  // Prefixes make units of many short words: "pin" would be a picoinch.
  const auto factor = unit_factor(word, to);
  return factor && *factor > 0.9e-12 && *factor < 1.1e9 ? factor : std::nullopt;
}

bool is_common_unit(std::string_view word) {
  if (word.size() == 1) return word == "m" || word == "s";
  return std::ranges::any_of(
      std::array{"s", "m", "Hz", "Pa", "m/s", "m/s^2", "m^3/s", "kg/s", "degree", "degree/s", "Pa s/m"},
      [&](const char* to) { return unmarked_unit_factor(word, to).has_value(); });
}

double converted(double number, double factor) {
  return factor == 1 ? number : parse_number(fmt::format("{:.15g}", number * factor)).value_or(NAN);
}

std::optional<Quantity> parse_quantity(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Quantity quantity;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), quantity.number);
  if (error != std::errc()) return std::nullopt;
  quantity.unit = trim({end, text.end()});
  if (quantity.unit.empty()) return quantity;
  for (const std::string_view blank : {"\u00a0", "\u202f", "\u2009"})
    if (quantity.unit.starts_with(blank)) quantity.unit.remove_prefix(blank.size());
  const bool is_reciprocal = quantity.unit.starts_with("1/");
  if (!std::isfinite(quantity.number) ||
      (!is_reciprocal && quantity.unit.find_first_of("0123456789+-*/^.,:<>=!?&|()") == 0))
    return std::nullopt;
  return quantity;
}

}  // namespace fieldline
