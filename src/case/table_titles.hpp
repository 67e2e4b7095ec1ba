#pragma once

// What the titles of a user's table say.

#include <string>

#include "fieldline/io/csv.hpp"

namespace fieldline::detail {

/// Whether one of `words`, a regular expression in lower case, is a word of the title. "PhaseDeg" has two.
[[nodiscard]] bool mentions(const std::string& title, const std::string& words);

/// Reads a table whose numbers must be in SI units. Throws InputError where a title names another unit, or
/// where text that is no header seems to describe the columns.
[[nodiscard]] NumberTable read_si_table(const std::filesystem::path& path);

}  // namespace fieldline::detail
