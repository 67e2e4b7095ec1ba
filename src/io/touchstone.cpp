#include "io/touchstone.hpp"

#include <fmt/format.h>

#include "fieldline/base/lists.hpp"

namespace fieldline {

std::string format_touchstone(const Network& network) {
  const int count = count_of(network.ports);
  const std::vector<Complex>& first = network.points.front().references;
  const bool is_fixed =
      std::ranges::all_of(network.points,
                          [&](const Network::Point& point) { return point.references == first; }) &&
      std::ranges::all_of(first, [](Complex reference) { return reference.imag() == 0; });
  const bool has_keywords = is_fixed && std::ranges::count(first, first[0]) < count;
  const auto pair_of = [](Complex value) {
    return fmt::format(" {:.12g} {:.12g}", value.real(), value.imag());
  };
  std::string text = "! S-parameters from Fieldline\n";
  if (!is_fixed)
    text += "! They are not renormalized: each port refers to the impedance that follows each frequency.\n";
  for (int port = 0; port < count; ++port) {
    std::string name = network.ports[port];
    std::ranges::replace_if(
        name, [](char letter) { return letter < ' ' || letter > '~'; }, '_');  // the format is ASCII
    text += fmt::format("! Port[{}] = {}\n", port + 1, name);
  }
  if (has_keywords) text += "[Version] 2.0\n";
  text += fmt::format("# Hz S RI R {}\n", is_fixed ? first[0].real() : 50);
  if (has_keywords)
    text +=
        fmt::format("[Number of Ports] {}\n{}[Number of Frequencies] {}\n[Reference] {}\n[Network Data]\n",
                    count, count == 2 ? "[Two-Port Data Order] 21_12\n" : "", network.points.size(),
                    fmt::join(transformed(first, [](Complex reference) { return reference.real(); }), " "));
  for (const auto& [frequency, s, references] : network.points) {
    text += fmt::format("{:.15g}", frequency);
    // Two ports stand on one line, by columns. More stand by rows, with four entries on a line at most.
    for (int n = 0; n < count * count; ++n)
      text += (count > 2 && n > 0 && n % count % 4 == 0 ? "\n" : "") +
              pair_of(count == 2 ? s[n % 2][n / 2] : s[n / count][n % count]);
    if (!is_fixed)
      text += fmt::format("\n! Port Impedance{}", fmt::join(transformed(references, pair_of), ""));
    text += '\n';
  }
  return has_keywords ? text + "[End]\n" : text;
}

}  // namespace fieldline
