#pragma once

// The units that a table states in words. Each function gives the factor to `unit`, if there is a statement,
// and throws InputError for one with a unit that is unknown or measures something else.

#include <optional>

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

using Factor = std::optional<double>;

/// In the title or in the row of units.
[[nodiscard]] Factor factor_in_heading(const CsvFile::Column& column, std::string_view unit);
/// The same without the refusals.
[[nodiscard]] bool is_titled_in(const CsvFile::Column& column, std::string_view unit);
/// In the text above the table.
[[nodiscard]] Factor factor_in_preamble(const CsvFile& file, const CsvFile::Column& column,
                                        std::string_view unit);

}  // namespace fieldline::detail
