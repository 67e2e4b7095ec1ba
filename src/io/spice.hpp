#pragma once

#include <span>
#include <string>
#include <vector>

namespace fieldline {

/// The subcircuit `capacitance` for a Maxwell matrix. Its pins are the conductors in their order, and then
/// the reference.
[[nodiscard]] std::string format_subcircuit(std::span<const std::string> names,
                                            std::span<const std::vector<double>> matrix);

}  // namespace fieldline
