#pragma once

#include "report/draw/raster.hpp"

namespace fieldline::draw {

/// Lightens evenly spaced streamlines (Jobard and Lefer 1997) on a raster that these cells fill. Rows run
/// upward.
void add_streamlines(Raster& raster, int columns, int rows, std::span<const std::array<double, 2>> stream);

}  // namespace fieldline::draw
