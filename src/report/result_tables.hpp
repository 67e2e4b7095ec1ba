#pragma once

// Trees of results as HTML tables, with labels and units.

#include "fieldline/case/result.hpp"

namespace fieldline {

/// The result's `answers`, without lists that are too long to read.
[[nodiscard]] std::string format_answer_tables(const Result& result);
[[nodiscard]] std::string format_tree_tables(const Json& tree);

}  // namespace fieldline
