#pragma once

#include "geometry/true_surface.hpp"
#include "io/cad/model.hpp"

namespace fieldline::cad {

/// The triangles of each part, with its `sizes` as the longest edges, and within the `fineness` that all
/// share. Each solid is closed, and has vertices of its own; where bodies meet, their triangles are the same.
/// The first has the patches of all. Throws InputError.
[[nodiscard]] std::vector<TrueSurface> mesh_surfaces(std::span<const Part> parts,
                                                     std::span<const std::optional<double>> sizes,
                                                     const Fineness& fineness);

/// A lower bound on those of one file.
[[nodiscard]] double least_triangle_count(const File& file, std::optional<double> size);

}  // namespace fieldline::cad
