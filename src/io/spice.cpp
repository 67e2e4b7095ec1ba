#include "io/spice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fieldline {

std::string format_subcircuit(std::span<const std::string> names,
                              std::span<const std::vector<double>> matrix) {
  std::vector<std::string> pins;
  std::string text = "* Capacitances in farads, from Fieldline.\n.subckt capacitance";
  for (std::string name : names) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
    text += fmt::format("\n+ {}", pins.emplace_back(fmt::format("n{}_{:.40}", pins.size() + 1, name)));
  }
  text += "\n+ reference\n";
  // One that rounding has made negative would let a circuit gain energy.
  const auto add = [&](std::size_t i, std::size_t j, const std::string& other, double value) {
    if (value > 0) text += fmt::format("C{}_{} {} {} {:.9e}\n", i + 1, j, pins[i], other, value);
  };
  for (std::size_t i = 0; i < pins.size(); ++i) {
    double to_reference = matrix[i][i];
    for (std::size_t j = 0; j < pins.size(); ++j) {
      const double mutual = j == i ? 0 : std::max(0.0, -(matrix[i][j] + matrix[j][i]) / 2);
      to_reference -= mutual;
      if (j > i) add(i, j + 1, pins[j], mutual);
    }
    add(i, 0, "reference", to_reference);
  }
  return text + ".ends capacitance\n";
}

}  // namespace fieldline
