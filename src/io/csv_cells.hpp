#pragma once

// What one cell of a table is.

#include <optional>

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

/// A number with a decimal point or comma, and any unit that follows it.
[[nodiscard]] std::optional<CsvFile::Figure> cell_figure(std::string cell);
/// A number, or what is meant as one or stands in for one: "12 Hz", "(3)", "n/a", "#DIV/0!". "1st row" and a
/// date are none.
[[nodiscard]] bool is_figure(const std::string& cell);

}  // namespace fieldline::detail
