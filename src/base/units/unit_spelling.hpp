#pragma once

#include <string>
#include <vector>

namespace fieldline::detail {

/// What a unit as people write it may be in the syntax of UDUNITS-2, the likeliest first.
[[nodiscard]] std::vector<std::string> unit_spellings(std::string text);

}  // namespace fieldline::detail
