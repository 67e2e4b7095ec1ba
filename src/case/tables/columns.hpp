#pragma once

// What the columns of a user's table hold: their titles, the units that the table states, and their numbers.

#include <optional>

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

/// Whether one of `words`, a regular expression in lower case, is a word of the title. "PhaseDeg" has two.
[[nodiscard]] bool mentions(const std::string& title, const std::string& words);

/// By its title, with or without the unit, or by its number from 1. Throws InputError.
[[nodiscard]] const CsvFile::Column& column_called(const CsvFile& file, const std::string& label);

/// "'Time', 'AccX', 'AccY'"
[[nodiscard]] std::string listed_titles(const CsvFile& file);

/// The factor to `unit`, if the table states one in words. A stated unit that is unknown or measures
/// something else is an InputError.
using Factor = std::optional<double>;

/// In the title or in the row of units.
[[nodiscard]] Factor factor_in_heading(const CsvFile::Column& column, std::string_view unit);
/// The same without the refusals.
[[nodiscard]] bool is_titled_in(const CsvFile::Column& column, std::string_view unit);
/// In the text above the table.
[[nodiscard]] Factor factor_in_preamble(const CsvFile& file, const CsvFile::Column& column,
                                        std::string_view unit);

struct ColumnNumbers {
  std::vector<double> values;
  bool has_unit = false;  ///< whether the table states one
};

/// A table may state the unit in each cell, in a column of units, in a row of units, in the title, or in the
/// text above it. Without any, it is `unit`, to which the numbers are converted. Throws InputError.
[[nodiscard]] ColumnNumbers numbers_in(const CsvFile& file, const CsvFile::Column& column,
                                       std::string_view unit);

/// For the parts of one quantity, which may share a column of units, or the unit of the last, as in "x,y,z
/// (mm)".
[[nodiscard]] std::vector<std::vector<double>> numbers_in(const CsvFile& file,
                                                          const std::vector<const CsvFile::Column*>& parts,
                                                          std::string_view unit);

}  // namespace fieldline::detail
