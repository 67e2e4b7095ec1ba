#pragma once

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/shapes.hpp"

namespace fieldline::detail {

extern const TextKey shape_key;
/// That one, and those of the shapes' sizes.
[[nodiscard]] KeyList shape_keys();
[[nodiscard]] Shape read_shape(const Section& section);

}  // namespace fieldline::detail
