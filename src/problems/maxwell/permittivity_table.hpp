#pragma once

#include <filesystem>

#include "fieldline/dg/material.hpp"

namespace fieldline {

/// Rows of a CSV file, by rising frequency. Its argument is a frequency, a wavelength in vacuum or a photon's
/// energy. The columns with these `labels`, or else all others, are the permittivity's real part with its
/// imaginary part or its loss tangent, or n with k. Throws InputError.
[[nodiscard]] std::vector<dg::PermittivitySample> read_permittivity_table(
    const std::filesystem::path& path, std::span<const std::string> labels);

/// Linearly in the logarithm of the frequency. Beyond the rows it is that of the nearest.
[[nodiscard]] Complex interpolate_permittivity(std::span<const dg::PermittivitySample> rows,
                                               double frequency);

}  // namespace fieldline
