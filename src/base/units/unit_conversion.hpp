#pragma once

// Units as people write them, by UDUNITS-2.

#include <optional>
#include <string_view>

namespace fieldline {

/// What turns a number in the unit `from` into one in `to`. None where `from` is unknown or measures
/// something else. An empty `to` is a plain number. Radians and turns in a time count as a frequency.
[[nodiscard]] std::optional<double> unit_factor(std::string_view from, std::string_view to);
/// The same, or an InputError that names the unit and the cause.
[[nodiscard]] double required_unit_factor(std::string_view from, std::string_view to);
[[nodiscard]] bool is_unit(std::string_view text);

/// The factor for a word that nothing marks as a unit, and that may be an ordinary one such as "rotation".
[[nodiscard]] std::optional<double> unmarked_unit_factor(std::string_view word, std::string_view to);
/// Whether such a word is a unit of one of the quantities that tables hold.
[[nodiscard]] bool is_common_unit(std::string_view word);
/// Whether it is short, and has µ, °, ² or ³ in Latin-1.
[[nodiscard]] bool has_latin_unit_sign(std::string_view word);

/// The product to 15 digits, so that 9 mm are the number 0.009.
[[nodiscard]] double converted(double number, double factor);

/// "10 mm", or a number alone.
struct Quantity {
  double number = 0;
  std::string_view unit;
};
/// None where the text does not begin with a number, or where an operator or another number follows that.
[[nodiscard]] std::optional<Quantity> parse_quantity(std::string_view text);

}  // namespace fieldline
