#pragma once

#include <memory>

#include "ranks/archive.hpp"

namespace fieldline {

/// Presents a checkpoint of format 1, whose values have places but no names, in today's format.
[[nodiscard]] std::unique_ptr<Archive> migrate_format_1(std::unique_ptr<Archive> stored);

}  // namespace fieldline
