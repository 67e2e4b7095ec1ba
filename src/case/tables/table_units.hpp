#pragma once

// The numbers of a column, whose unit a table may state in each cell, in a column of units, in a row of
// units, in the title, or in the text above it. Without any, it is `unit`, to which they are converted. These
// throw InputError.

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

struct ColumnNumbers {
  std::vector<double> values;
  bool has_unit = false;  ///< whether the table states one
};

[[nodiscard]] ColumnNumbers numbers_in(const CsvFile& file, const CsvFile::Column& column,
                                       std::string_view unit);

/// For the parts of one quantity, which may share a column of units, or the unit of the last, as in "x,y,z
/// (mm)".
[[nodiscard]] std::vector<std::vector<double>> numbers_in(const CsvFile& file,
                                                          const std::vector<const CsvFile::Column*>& parts,
                                                          std::string_view unit);

}  // namespace fieldline::detail
