#pragma once

// The unit of a column, wherever a table states it.

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

struct ColumnNumbers {
  std::vector<double> values;
  bool has_unit = false;  ///< whether the table states one
  bool is_converted = false;
};

/// In `unit`, which is also the column's where the table states none. It may do so in each cell, in a column
/// of units, in a row of units, in the title, or in the text above the table. Throws InputError for a unit
/// that is unknown or measures something else.
[[nodiscard]] ColumnNumbers numbers_in(const CsvFile& file, const CsvFile::Column& column,
                                       std::string_view unit);

/// For the parts of one quantity. Throws InputError where one is converted and another states no unit, as in
/// "x,y,z (mm)".
void require_units_alike(const CsvFile& file, const std::vector<ColumnNumbers>& parts);

/// Whether the title or the row of units gives one that measures the same as `unit`.
[[nodiscard]] bool is_titled_in(const CsvFile::Column& column, std::string_view unit);

}  // namespace fieldline::detail
