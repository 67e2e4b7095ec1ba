#pragma once

// What the titles of a user's table say.

#include <string>

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

/// Whether one of `words`, a regular expression in lower case, is a word of the title. "PhaseDeg" has two.
[[nodiscard]] bool mentions(const std::string& title, const std::string& words);

/// By its title, with or without the unit, or by its number from 1. Throws InputError.
[[nodiscard]] const CsvFile::Column& column_called(const CsvFile& file, const std::string& label);

/// "'Time', 'AccX', 'AccY'"
[[nodiscard]] std::string listed_titles(const CsvFile& file);

}  // namespace fieldline::detail
