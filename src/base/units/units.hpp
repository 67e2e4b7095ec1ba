#pragma once

// Quantities as people read them.

#include <string>
#include <string_view>

namespace fieldline {

/// What a name such as "force_n" says.
struct QuantityName {
  explicit QuantityName(std::string_view name);

  /// Its zero is a convention, so small differences matter.
  [[nodiscard]] bool has_free_zero() const {
    return unit == "Pa" || unit == "V" || unit == "m" || unit == "Hz";
  }

  std::string label;      ///< "Force"
  std::string_view unit;  ///< "N"; empty for a plain number
};

/// A unit with the prefix, or else the power of ten, that suits numbers up to some size.
struct ScaledUnit {
  ScaledUnit(std::string_view unit, double size);

  double factor = 1;
  std::string text;  ///< "mN", or "× 10⁻⁹ m²"
};

/// "10⁻⁹"
[[nodiscard]] std::string format_power_of_ten(int exponent);
/// "−1.235", without zeros at the end.
[[nodiscard]] std::string format_number(double value, int digits = 4);
/// The digits, at least `least`, with which numbers of this size show a difference.
[[nodiscard]] int digits_to_show(double size, double difference, int least = 4);
/// "1.235 mN"
[[nodiscard]] std::string format_quantity(double value, std::string_view unit, int digits = 4);

}  // namespace fieldline
