#include "base/units/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace fieldline {
namespace {

struct Unit {
  std::string_view suffix, text;
  bool takes_prefix = true;
};

/// A suffix stands before those that it ends in.
constexpr Unit units[] = {{"_m3_s_per_kg", "m³ s/kg", false},
                          {"_kg_per_m3", "kg/m³", false},
                          {"_m3_per_s", "m³/s", false},
                          {"_m2_per_s", "m²/s", false},
                          {"_m_per_s", "m/s"},
                          {"_rad_per_s", "rad/s", false},
                          {"_m2_per_hz", "m²/Hz", false},
                          {"_per_s2", "1/s²", false},
                          {"_per_s", "1/s", false},
                          {"_n_per_m", "N/m"},
                          {"_per_m", "1/m", false},
                          {"_v_m_hz", "V/m/Hz"},
                          {"_a_m_hz", "A/m/Hz"},
                          {"_c_m2", "C/m²"},
                          {"_pa_m", "Pa m"},
                          {"_v_m", "V/m"},
                          {"_a_m", "A/m"},
                          {"_n_m", "N m"},
                          {"_m_s", "m/s"},
                          {"_m2", "m²", false},
                          {"_m3", "m³", false},
                          {"_kg", "kg", false},
                          {"_db", "dB", false},
                          {"_dbi", "dBi", false},
                          {"_dbsm", "dBsm", false},
                          {"_deg", "°", false},
                          {"_millidarcy", "mD", false},
                          {"_bytes", "B"},
                          {"_hz", "Hz"},
                          {"_ohm", "Ω"},
                          {"_pa", "Pa"},
                          {"_c", "C"},
                          {"_f", "F"},
                          {"_j", "J"},
                          {"_m", "m"},
                          {"_n", "N"},
                          {"_s", "s"},
                          {"_v", "V"},
                          {"_w", "W"}};

/// Where the words of a name do not do.
constexpr std::array<std::string_view, 2> labels[] = {{"e", "Electric field"},
                                                      {"h", "Magnetic field"},
                                                      {"spl", "Sound pressure level"},
                                                      {"spl_1m", "Level at 1 m"},
                                                      {"rcs", "Radar cross-section"},
                                                      {"s", "S-parameters"},
                                                      {"error_l2", "Relative error"},
                                                      {"q_is_lower_bound", "Q is only a lower bound"},
                                                      {"strouhal", "Strouhal number"},
                                                      {"reynolds", "Reynolds number"},
                                                      {"cell_reynolds", "Cell Reynolds number"},
                                                      {"mach", "Mach number"},
                                                      {"peak_mach", "Peak Mach number"},
                                                      {"captured", "Share of the variance captured"},
                                                      {"rms_displacement", "RMS displacement"},
                                                      {"rms_distance", "RMS distance"},
                                                      {"min", "Lower bound"},
                                                      {"max", "Upper bound"}};

constexpr std::array prefixes{"a", "f", "p", "n", "µ", "m", "", "k", "M", "G", "T"};
constexpr int no_prefix = 6;

}  // namespace

std::string format_power_of_ten(int exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = exponent < 0 ? "10⁻" : "10";
  for (const char digit : std::to_string(std::abs(exponent))) text += raised[digit - '0'];
  return text;
}

QuantityName::QuantityName(std::string_view name) {
  const auto* const found =
      std::ranges::find_if(units, [&](const Unit& each) { return name.ends_with(each.suffix); });
  if (found != std::end(units)) {
    unit = found->text;
    name.remove_suffix(found->suffix.size());
  }
  const auto* const known = std::ranges::find(labels, name, [](const auto& pair) { return pair[0]; });
  label = known != std::end(labels) ? (*known)[1] : name;
  std::ranges::replace(label, '_', ' ');
  if (!label.empty() && label != "x" && label != "y" && label != "z")
    label[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(label[0])));
}

ScaledUnit::ScaledUnit(std::string_view unit, double size) : text(unit) {
  if (!std::isnormal(size) || unit.starts_with("dB")) return;
  const int decade = static_cast<int>(std::floor(std::log10(std::abs(size)) + 1e-9));
  const int thousands = static_cast<int>(std::floor(decade / 3.0));
  const auto* const found = std::ranges::find(units, unit, &Unit::text);
  if (found != std::end(units) && found->takes_prefix && thousands + no_prefix >= 0 &&
      thousands + no_prefix < std::ssize(prefixes)) {
    factor = std::pow(1e3, thousands);
    text.insert(0, prefixes[thousands + no_prefix]);
  } else if (decade < -3 || decade > 5) {
    factor = std::pow(10.0, decade);
    text = "× " + format_power_of_ten(decade) + (unit.empty() ? "" : " ") + text;
  }
}

std::string format_number(double value, int digits) {
  std::string text = fmt::format("{:.{}g}", std::abs(value), digits);
  if (const std::size_t e = text.find('e'); e != std::string::npos) {
    const int exponent = std::stoi(text.substr(e + 1));
    text = exponent >= 0 && exponent <= 5 ? fmt::format("{:.0f}", std::abs(value))
                                          : text.substr(0, e) + " × " + format_power_of_ten(exponent);
  }
  return (value < 0 ? "−" : "") + text;
}

int digits_to_show(double size, double difference, int least) {
  const double digits =
      std::floor(std::log10(std::abs(size))) - std::floor(std::log10(std::abs(difference))) + 1;
  return std::isfinite(digits) ? static_cast<int>(std::clamp(digits, 1.0 * least, 12.0)) : least;
}

std::string format_quantity(double value, std::string_view unit, int digits) {
  const ScaledUnit scaled(unit, value);
  return format_number(value / scaled.factor, digits) + (scaled.text.empty() || unit == "°" ? "" : " ") +
         scaled.text;
}

}  // namespace fieldline
