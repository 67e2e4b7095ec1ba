#include "base/units/unit_conversion.hpp"

#include <fcntl.h>
#include <udunits2.h>
#include <unistd.h>

#include <charconv>
#include <clocale>
#include <cstring>
#include <map>
#include <mutex>
#include <regex>
#include <thread>

#include "base/units/unit_spelling.hpp"
#include "embedded.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

constexpr std::size_t longest_unit = 60;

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
    for (const std::string& spelled : detail::unit_spellings(text))
      if (Unit unit = parse(spelled)) units.push_back(std::move(unit));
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

  /// The database is compiled in, so that the program needs no files. The library reads it only from a path.
  static ut_system* load() {
    std::string xml = "<?xml version=\"1.0\" encoding=\"US-ASCII\"?><unit-system>";
    for (const auto& [name, text] : unit_database_files()) {
      const std::size_t first = text.find("<unit-system>") + std::string_view("<unit-system>").size();
      xml += text.substr(first, text.rfind("</unit-system>") - first);
    }
    xml += "</unit-system>";
    ut_set_error_message_handler(ut_ignore);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw RunError("the database of units cannot be loaded: {}", std::strerror(errno));
    const std::jthread writer([&] {
      std::FILE* const file = fdopen(ends[1], "w");
      std::fputs(xml.c_str(), file);
      std::fclose(file);
    });
    ut_system* const system = ut_read_xml(fmt::format("/dev/fd/{}", ends[0]).c_str());
    for (char rest = 0; read(ends[0], &rest, 1) > 0;) {
    }
    close(ends[0]);
    if (system == nullptr) throw RunError("the database of units cannot be loaded, as /dev/fd is missing");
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
      "gravity|force|water|shake|pole|foot|hg|hh",
      std::regex::icase);
  if (word.size() > longest_unit || std::regex_match(word.begin(), word.end(), ordinary)) return std::nullopt;
  // Prefixes make units of many short words: "pin" would be a picoinch.
  const auto factor = unit_factor(word, to);
  const double least = word.find('/') == std::string_view::npos ? 0.9e-12 : 1e-20;
  return factor && *factor > least && *factor < 1.1e9 ? factor : std::nullopt;
}

bool is_common_unit(std::string_view word) {
  if (word.size() == 1) return word == "m" || word == "s";
  return std::ranges::any_of(
      std::array{"s", "m", "Hz", "Pa", "m/s", "m/s^2", "m^3/s", "kg/s", "degree", "degree/s", "Pa s/m"},
      [&](const char* to) { return unmarked_unit_factor(word, to).has_value(); });
}

bool has_latin_unit_sign(std::string_view word) {
  return word.size() < 8 && word.find_first_of("\xB0\xB2\xB3\xB5") != std::string_view::npos &&
         valid_utf8(word) != word;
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
